// ListGroups: those that this broker coordinates. A client asks every broker.
#include "base/strings.h"
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

namespace {

group::Names fold_filter(const std::vector<std::string>& filter) {
  group::Names folded;
  for (const std::string& word : filter) folded.insert(to_lower(trim(word)));
  return folded;
}

bool passes_filter(const group::Names& filter, std::string_view word) {
  return filter.empty() || filter.contains(to_lower(word));
}

}  // namespace

void handle(Broker& broker, const ListGroupsRequest& request, Reply<ListGroupsResponse> reply) {
  if (broker.replicas()->is_cut_off()) return reply.send({.error = ErrorCode::coordinator_not_available});
  if (broker.groups()->is_loading()) return reply.send({.error = ErrorCode::coordinator_load_in_progress});
  const group::Names states = fold_filter(request.states_filter), types = fold_filter(request.types_filter);
  const auto all = gather(broker, std::move(reply));
  for (const group::Shard* shard : broker.groups()->shards()) {
    std::vector<ListGroupsResponse::Group> groups = shard->list();
    std::erase_if(groups, [&](const ListGroupsResponse::Group& each) {
      return !passes_filter(states, each.group_state) || !passes_filter(types, each.group_type);
    });
    shard->journal().when_committed([all, groups = std::move(groups)](ErrorCode error) {
      if (error == ErrorCode::none) {
        all->response.groups.insert(all->response.groups.end(), groups.begin(), groups.end());
      } else {
        all->response.error = ErrorCode::coordinator_not_available;
      }
    });
  }
}

}  // namespace klog::broker
