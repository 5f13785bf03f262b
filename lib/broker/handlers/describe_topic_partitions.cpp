// DescribeTopicPartitions: topics in the order of their names, a page at a time.
#include "broker/broker.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/rights.h"
#include "metadata/topic_name.h"

namespace klog::broker {
namespace {

std::set<std::string_view> names_to_describe(const metadata::Image& image, const Rights& rights,
                                             const DescribeTopicPartitionsRequest& request) {
  std::set<std::string_view> names;
  for (const auto& topic : request.topics) names.insert(topic.name);
  if (request.topics.empty()) {
    for (const auto& [name, id] : image.topic_names()) {
      if (rights.allow_on_topic(AclOperation::describe, name)) names.insert(name);
    }
  }
  if (request.cursor) names.erase(names.begin(), names.lower_bound(request.cursor->topic_name));
  return names;
}

}  // namespace

void handle(Broker& broker, const DescribeTopicPartitionsRequest& request,
            Reply<DescribeTopicPartitionsResponse> reply) {
  const ClusterView view{broker, reply.caller()};
  const Rights rights{broker, reply.caller()};
  DescribeTopicPartitionsResponse response;
  std::int32_t room = std::clamp(request.response_partition_limit, 1, broker.config().max_described_partitions);

  for (const std::string_view name : names_to_describe(broker.image(), rights, request)) {
    if (room == 0) response.next_cursor = PartitionCursor{.topic_name = std::string{name}};
    if (response.next_cursor) break;
    auto& described = response.topics.emplace_back();
    described.name = name;
    if (!rights.allow_on_topic(AclOperation::describe, name)) {
      rights.refuse(AclOperation::describe, AclResource::topic, name);
      described.error = ErrorCode::topic_authorization_failed;
      continue;
    }
    const metadata::Topic* topic = broker.image().topic(name);
    if (topic == nullptr) {
      described.error = metadata::validate_topic_name(name) ? ErrorCode::unknown_topic_or_partition
                                                            : ErrorCode::invalid_topic_exception;
      continue;
    }
    described.topic_id = topic->id;
    described.is_internal = metadata::is_internal_topic(name);
    described.topic_authorized_operations = rights.operations_on(AclResource::topic, name);

    const bool resumes = request.cursor && request.cursor->topic_name == name;
    PartitionId index = resumes ? std::max(request.cursor->partition_index, PartitionId{0}) : PartitionId{0};
    for (; room > 0 && topic->partition(index) != nullptr; --room, index = successor(index)) {
      const metadata::Partition& partition = *topic->partition(index);
      auto& entry = described.partitions.emplace_back();
      view.describe(partition, index, entry);
      entry.error = ErrorCode::none;  // Here a missing leader is a fact to report, not a failure.
      entry.eligible_leader_replicas = partition.eligible;
      entry.last_known_elr = partition.last_known;
    }
    if (topic->partition(index) != nullptr) {
      response.next_cursor = PartitionCursor{.topic_name = topic->name, .partition_index = index};
      break;
    }
  }
  reply.send(response);
}

}  // namespace klog::broker
