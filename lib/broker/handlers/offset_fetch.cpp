// OffsetFetch: one group, and from v8 several.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {

namespace {

constexpr Version first_offset_fetch_with_error = 2;
constexpr Version first_offset_fetch_with_groups = 8;

group::FetchedOffsets refuse_each_offset(const group::WantedOffsets& wanted, ErrorCode error) {
  group::FetchedOffsets topics;
  for (const OffsetFetchRequest::Topic& topic : wanted.value_or(std::vector<OffsetFetchRequest::Topic>{})) {
    auto& results = topics.emplace_back(topic.name).partitions;
    for (const PartitionId index : topic.partition_indexes) {
      results.push_back(
          {.partition_index = index, .committed_offset = none_of<Offset>, .metadata = "", .error = error});
    }
  }
  return topics;
}

void fetch_group_offsets(Broker& broker, const OffsetFetchRequest::Group& wanted, const group::Client& client,
                         bool require_stable, Callback<Result<group::FetchedOffsets>> done) {
  broker.groups()->run<group::FetchedOffsets>(
      wanted.group_id, [=](group::Shard& shard) { return shard.fetch(wanted, client, require_stable); },
      std::move(done));
}

}  // namespace

void handle(Broker& broker, OffsetFetchRequest request, Reply<OffsetFetchResponse> reply) {
  const group::Client client = client_of(reply);
  if (client.version < first_offset_fetch_with_groups) {
    auto done = [wanted = request.topics, reply = std::move(reply)](Result<group::FetchedOffsets> fetched) mutable {
      if (fetched) return reply.send({.topics = *std::move(fetched)});
      if (reply.version() >= first_offset_fetch_with_error) return reply.send({.error = fetched.error().code});
      reply.send({.topics = refuse_each_offset(wanted, fetched.error().code)});
    };
    return fetch_group_offsets(broker, {.group_id = request.group_id, .topics = request.topics}, client,
                               request.require_stable, std::move(done));
  }

  drop_repeats(request.groups, &OffsetFetchRequest::Group::group_id);
  const auto all = gather(broker, std::move(reply));
  all->response.groups.reserve(request.groups.size());
  for (const OffsetFetchRequest::Group& wanted : request.groups) {
    auto& result = all->response.groups.emplace_back(wanted.group_id);
    fetch_group_offsets(broker, wanted, client, request.require_stable,
                        [all, &result](Result<group::FetchedOffsets> fetched) {
                          if (fetched) {
                            result.topics = *std::move(fetched);
                          } else {
                            result.error = fetched.error().code;
                          }
                        });
  }
}

}  // namespace klog::broker
