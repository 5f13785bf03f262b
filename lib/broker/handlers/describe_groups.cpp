// DescribeGroups, for classic groups. Before v6, one that does not exist is no error but "Dead".
#include "broker/groups.h"
#include "broker/handlers.h"
#include "broker/rights.h"

namespace klog::broker {

void handle(Broker& broker, DescribeGroupsRequest request, Reply<DescribeGroupsResponse> reply) {
  using Described = DescribeGroupsResponse::Group;
  const bool reports_missing = reply.version() >= 6;
  const Rights rights{broker, reply.caller()};
  drop_repeats(request.groups);
  const auto all = gather(broker, std::move(reply));
  all->response.groups.reserve(request.groups.size());
  for (const std::string& id : request.groups) {
    const std::int32_t operations =
        request.include_authorized_operations ? rights.operations_on(AclResource::group, id) : operations_omitted;
    auto done = [all, &result = all->response.groups.emplace_back(), id, operations,
                 reports_missing](Result<Described> described) {
      if (described) {
        result = *std::move(described);
      } else {
        const bool missing = described.error().code == ErrorCode::group_id_not_found;
        if (missing) result.group_state = "Dead";
        if (!missing || reports_missing) set_error(result, described.error());
      }
      result.group_id = id;
      result.authorized_operations = operations;
    };
    broker.groups()->run<Described>(
        id, [id](group::Shard& shard) { return shard.describe_classic(id); }, std::move(done));
  }
}

}  // namespace klog::broker
