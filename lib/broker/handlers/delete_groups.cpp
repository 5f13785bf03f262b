// DeleteGroups.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

void handle(Broker& broker, DeleteGroupsRequest request, Reply<DeleteGroupsResponse> reply) {
  drop_repeats(request.groups_names);
  const auto all = gather(broker, std::move(reply));
  all->response.results.reserve(request.groups_names.size());
  for (const std::string& id : request.groups_names) {
    broker.groups()->run<void>(
        id, [id](group::Shard& shard) { return shard.delete_group(id); },
        [all, &result = all->response.results.emplace_back(id)](const Status& deleted) {
          if (!deleted) set_error(result, deleted.error());
        });
  }
}

}  // namespace klog::broker
