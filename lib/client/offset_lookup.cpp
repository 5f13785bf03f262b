#include "client/offset_lookup.h"

#include "client/errors.h"
#include "protocol/messages/list_offsets.h"

namespace klog::client {
namespace {

using protocol::ListOffsetsRequest, protocol::ListOffsetsResponse;

Timestamp wire_place(const OffsetQuery& query) {
  if (const auto* time = std::get_if<Timestamp>(&query.place)) return std::max(*time, Timestamp{0});
  return std::holds_alternative<Earliest>(query.place) ? ListOffsetsRequest::earliest : ListOffsetsRequest::latest;
}

FoundOffsets read_offsets(const std::vector<OffsetLookup>& lookups, const ListOffsetsResponse& response) {
  std::map<TopicPartition, const ListOffsetsResponse::Partition*> answers;
  for (const auto& topic : response.topics) {
    for (const auto& partition : topic.partitions) answers[{topic.name, partition.partition_index}] = &partition;
  }
  FoundOffsets found;
  for (const auto& [query, epoch] : lookups) {
    const ListOffsetsResponse::Partition* answer = answers[query.partition];
    if (answer && answer->error != ErrorCode::none) {
      found.push_back(fail(refusal(answer->error, partition_subject(query.partition))));
    } else if (answer && (if_set(answer->offset) || std::holds_alternative<Timestamp>(query.place))) {
      found.push_back(if_set(answer->offset));
    } else {
      found.push_back(fail(unanswered(partition_subject(query.partition))));
    }
  }
  return found;
}

}  // namespace

void look_up_offsets(Channel& leader, const Settings& settings, std::vector<OffsetLookup> lookups,
                     Callback<FoundOffsets> done) {
  ListOffsetsRequest request{.replica_id = none_of<NodeId>, .timeout_ms = wire_millis(settings.request_timeout)};
  Terms terms;
  if (settings.read_committed) {
    request.isolation_level = protocol::IsolationLevel::read_committed;
    terms.min_version = 2;
  }
  std::map<std::string, std::vector<ListOffsetsRequest::Partition>> by_topic;
  for (const auto& [query, epoch] : lookups) {
    by_topic[query.partition.topic].push_back({query.partition.partition, or_none(epoch), wire_place(query)});
  }
  for (auto& [name, partitions] : by_topic) request.topics.push_back({name, std::move(partitions)});

  leader.call(
      std::move(request), terms,
      [lookups = std::move(lookups), done = std::move(done)](Result<ListOffsetsResponse> response) mutable {
        done(response ? read_offsets(lookups, *response) : FoundOffsets(lookups.size(), fail(response.error())));
      });
}

}  // namespace klog::client
