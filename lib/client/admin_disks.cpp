#include <algorithm>

#include "client/admin_steps.h"
#include "client/errors.h"
#include "protocol/messages/describe_log_dirs.h"
#include "protocol/messages/describe_tiers.h"

namespace klog::client::steps {
namespace {

using protocol::DescribeLogDirsRequest, protocol::DescribeLogDirsResponse;

std::optional<std::int64_t> known_bytes(std::int64_t bytes) { return bytes < 0 ? std::nullopt : std::optional{bytes}; }

Result<std::vector<LogDirInfo>> log_dirs_of(NodeId node, const Result<DescribeLogDirsResponse>& answer) {
  if (!answer) return fail(answer.error());
  if (answer->error != ErrorCode::none) return fail(refusal(answer->error, fmt::format("broker {}", node)));
  std::vector<LogDirInfo> directories;
  for (const auto& result : answer->results) {
    LogDirInfo& directory = directories.emplace_back(result.log_dir, result.error != ErrorCode::none,
                                                     known_bytes(result.total_bytes), known_bytes(result.usable_bytes));
    for (const auto& topic : result.topics) {
      for (const auto& log : topic.partitions) directory.sizes[{topic.name, log.partition_index}] = log.partition_size;
    }
  }
  return directories;
}

// Asks each live broker once. `hear` gets a timeout for each at first, and then its answer if that comes in time.
template <class Request, class T>
void ask_every_broker(Operation& operation, const Finish<T>& finish, const Request& request, auto hear) {
  using Answer = Result<typename Request::Response>;
  operation.fetch_metadata(std::vector<std::string>{}, [=, &operation](const Brokers::Answer& live) {
    const auto found = std::make_shared<T>();
    const auto pending = std::make_shared<std::size_t>(live.metadata.brokers.size());
    operation.settle_for(operation.settings().timeout, [=] { finish(*found); });
    for (const auto& broker : live.metadata.brokers) {
      const NodeId node = broker.node_id;
      Channel& channel = operation.brokers().channel(node, Brokers::Lane::questions);
      hear(*found, node, Answer{fail(ErrorCode::request_timed_out, fmt::format("{}: no answer", channel.address()))});
      Callback<Answer> on_answer = [=](const Answer& answer) {
        hear(*found, node, answer);
        if (--*pending == 0) finish(*found);
      };
      channel.call(request, {}, operation.guard(std::move(on_answer)));
    }
  });
}

}  // namespace

void describe_log_dirs(Operation& operation, const Finish<LogDirsByBroker>& finish, LogSizes sizes) {
  DescribeLogDirsRequest request;
  if (sizes == LogSizes::omit) request.topics.emplace();
  ask_every_broker(operation, finish, request, [](LogDirsByBroker& found, NodeId node, const auto& answer) {
    found[node] = log_dirs_of(node, answer);
  });
}

void describe_tiers(Operation& operation, const Finish<Tiers>& finish, const std::optional<std::string>& topic) {
  ask_every_broker(
      operation, finish, protocol::DescribeTiersRequest{topic}, [](Tiers& found, NodeId, const auto& answer) {
        if (!answer) return;
        for (const auto& each : answer->partitions) {
          found[{each.topic, each.partition_index}] = {each.local_start_offset, each.local_bytes, each.remote_bytes,
                                                       each.pending_bytes, each.backlog};
        }
      });
}

}  // namespace klog::client::steps
