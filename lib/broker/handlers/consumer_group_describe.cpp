// ConsumerGroupDescribe, for KIP-848 groups. For a classic one the client falls back on DescribeGroups.
#include "broker/groups.h"
#include "broker/handlers.h"
#include "broker/rights.h"

namespace klog::broker {

void handle(Broker& broker, ConsumerGroupDescribeRequest request, Reply<ConsumerGroupDescribeResponse> reply) {
  using Described = ConsumerGroupDescribeResponse::Group;
  const Rights rights{broker, reply.caller()};
  drop_repeats(request.group_ids);
  const auto all = gather(broker, std::move(reply));
  all->response.groups.reserve(request.group_ids.size());
  for (const std::string& id : request.group_ids) {
    const std::int32_t operations =
        request.include_authorized_operations ? rights.operations_on(AclResource::group, id) : operations_omitted;
    auto done = [all, &result = all->response.groups.emplace_back(), id, operations](Result<Described> described) {
      if (described) {
        result = *std::move(described);
      } else {
        set_error(result, described.error());
      }
      result.group_id = id;
      result.authorized_operations = operations;
    };
    broker.groups()->run<Described>(
        id, [id](group::Shard& shard) { return shard.describe_consumer(id); }, std::move(done));
  }
}

}  // namespace klog::broker
