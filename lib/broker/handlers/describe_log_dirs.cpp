// DescribeLogDirs: the one data directory of this broker, how full its file system is, and the size of each log.
#include <set>

#include "broker/broker.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

using LogDirectory = DescribeLogDirsResponse::Directory;

std::set<TopicPartition> logs_asked_about(const std::vector<DescribeLogDirsRequest::Topic>& topics) {
  std::set<TopicPartition> names;
  for (const auto& [topic, partitions] : topics) {
    for (const PartitionId partition : partitions) names.insert({topic, partition});
  }
  return names;
}

// A partition that is not hosted here is left out, as in Kafka.
LogDirectory measure_logs(const Broker& broker, const DescribeLogDirsRequest& request) {
  const auto wanted = request.topics ? logs_asked_about(*request.topics) : std::set<TopicPartition>{};
  LogDirectory directory{.log_dir = broker.config().data_directory};
  for (const auto& [id, topic] : broker.image().topics()) {
    DescribeLogDirsResponse::Topic sizes{.name = topic.name};
    for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
      const PartitionId partition{index};
      if (request.topics && !wanted.contains({topic.name, partition})) continue;
      if (const auto replica = broker.replicas()->find({id, partition})) {
        sizes.partitions.push_back({partition, static_cast<std::int64_t>(replica->log().size_in_bytes())});
      }
    }
    if (!sizes.partitions.empty()) directory.topics.push_back(std::move(sizes));
  }
  return directory;
}

}  // namespace

void handle(Broker& broker, const DescribeLogDirsRequest& request, Reply<DescribeLogDirsResponse> reply) {
  if (request.topics && names_too_many(*request.topics, &DescribeLogDirsRequest::Topic::partitions, reply)) return;
  auto answer = [directory = measure_logs(broker, request),
                 reply = std::move(reply)](const Result<Disk::Space>& space) mutable {
    if (space) {
      directory.total_bytes = static_cast<std::int64_t>(space->total);
      directory.usable_bytes = static_cast<std::int64_t>(space->usable);
    } else {
      directory.error = ErrorCode::kafka_storage_error;
    }
    reply.send({.results = {std::move(directory)}});
  };
  // Not the disk lane, where a monitor's question would wait behind every sync.
  broker.runtime().workers.run(
      Workers::Lane::compute,
      [&disk = broker.runtime().disk, path = broker.config().data_directory] { return disk.space(path); },
      broker.serving().guard(std::move(answer)));
}

}  // namespace klog::broker
