// `klog cluster describe` and `quorum`.
#include <algorithm>
#include <ranges>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/cluster.h"
#include "cmd/output.h"
#include "runtime/posix/process.h"
#include "tools/admin_session.h"
#include "tools/cluster_report.h"

namespace klog::cmd {
namespace {

using client::LogDirInfo;
using client::QuorumInfo;
using ByteCount = std::optional<std::int64_t>;

ByteCount log_bytes_in(const LogDirInfo& directory) {
  std::int64_t sum = 0;
  for (const std::int64_t size : directory.sizes | std::views::values) sum += size;
  return directory.failed ? std::nullopt : ByteCount{sum};
}

// Unknown if that of any directory is.
ByteCount sum_over_directories(const tools::BrokerReport& broker, auto measure) {
  ByteCount sum;
  for (const LogDirInfo& directory : broker.directories) {
    const ByteCount bytes = std::invoke(measure, directory);
    if (!bytes) return std::nullopt;
    sum = sum.value_or(0) + *bytes;
  }
  return sum;
}

std::string size_cell(ByteCount bytes) { return bytes ? format_size(*bytes) : "-"; }

std::optional<NodeId> controller_of(const tools::ClusterReport& cluster) {
  return cluster.quorum ? cluster.quorum->leader : std::nullopt;
}

std::int64_t count_all_partitions(const tools::ClusterReport& cluster) {
  std::int64_t count = 0;
  for (const client::TopicInfo& topic : cluster.topics) count += std::ssize(topic.partitions);
  return count;
}

void write_broker_report(JsonWriter& json, const tools::BrokerReport& broker) {
  json.begin_object().field("id", broker.id).field("live", broker.live.has_value());
  json.field("address", broker.live ? std::optional{broker.live->address} : std::nullopt);
  json.field("rack", broker.live ? broker.live->rack : std::nullopt);
  json.field("leader_count", broker.leaders).field("replica_count", broker.replicas).key("log_dirs").begin_array();
  for (const LogDirInfo& directory : broker.directories) {
    json.begin_object().field("path", directory.path).field("log_bytes", log_bytes_in(directory));
    json.field("free_bytes", directory.free_bytes).field("total_bytes", directory.total_bytes).end_object();
  }
  json.end_array().end_object();
}

void print_cluster_json(const tools::ClusterReport& cluster) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("id", cluster.id).field("controller", controller_of(cluster));
  json.field("topic_count", cluster.topics.size()).field("partition_count", count_all_partitions(cluster));
  json.key("brokers").begin_array();
  for (const tools::BrokerReport& broker : cluster.brokers) write_broker_report(json, broker);
  json.end_array().end_object();
  print_line(line);
}

void print_cluster_text(const tools::ClusterReport& cluster) {
  const std::optional<NodeId> controller = controller_of(cluster);
  print(fmt::format("Cluster     {}\nController  {}\nTopics      {}, with {}\n\n", printable(cluster.id),
                    controller ? fmt::format("{}", *controller) : "-", cluster.topics.size(),
                    format_count(count_all_partitions(cluster), "partition")));
  Table table{{"BROKER", "ADDRESS", "RACK", "STATE", "LEADERS", "REPLICAS", "LOGS", "FREE"}};
  for (const tools::BrokerReport& broker : cluster.brokers) {
    table.add(broker.id, broker.live ? broker.live->address.to_string() : "-",
              broker.live ? broker.live->rack.value_or("-") : "-", broker.live ? "live" : "down", broker.leaders,
              broker.replicas, size_cell(sum_over_directories(broker, log_bytes_in)),
              size_cell(sum_over_directories(broker, &LogDirInfo::free_bytes)));
  }
  table.print();
}

Result<int> describe_whole_cluster(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args, inspection_defaults()));
  tools::AdminSession session{settings};
  const tools::ClusterReport cluster = KLOG_TRY(tools::report_cluster(session.admin, client::LogSizes::include));
  args.json() ? print_cluster_json(cluster) : print_cluster_text(cluster);
  if (!cluster.quorum) warn(fmt::format("the controller is unknown: {}", cluster.quorum.error()));
  for (const tools::BrokerReport& broker : cluster.brokers) {
    if (broker.disk_error) warn(fmt::format("the disks of broker {} are unknown: {}", broker.id, *broker.disk_error));
  }
  return exit_done;
}

// How many committed entries the member lacks.
std::optional<std::int64_t> quorum_lag(const QuorumInfo& quorum, const QuorumInfo::Member& member) {
  if (!member.end_offset) return std::nullopt;
  return std::max<std::int64_t>(quorum.high_watermark - *member.end_offset, 0);
}

void print_quorum_json(const QuorumInfo& quorum) {
  std::string line;
  JsonWriter json{line};
  const auto write_members = [&](std::string_view name, std::span<const QuorumInfo::Member> members) {
    json.key(name).begin_array();
    for (const QuorumInfo::Member& member : members) {
      json.begin_object().field("id", member.id).field("end_offset", member.end_offset);
      json.field("lag", quorum_lag(quorum, member)).field("last_heard_timestamp", member.last_heard);
      json.field("directory_id", member.directory ? std::optional{member.directory} : std::nullopt).end_object();
    }
    json.end_array();
  };
  json.begin_object().field("leader", quorum.leader).field("leader_epoch", quorum.epoch);
  json.field("high_watermark", quorum.high_watermark);
  write_members("voters", quorum.voters);
  write_members("observers", quorum.observers);
  json.end_object();
  print_line(line);
}

void print_quorum_text(const QuorumInfo& quorum) {
  const auto ago = [now = posix::wall_time()](Timestamp time) {
    return format_duration(std::max<Duration>(from_millis(raw(now) - raw(time)), 1ms)) + " ago";
  };
  print(fmt::format("Leader          {}\nEpoch           {}\nHigh watermark  {}\n\n", or_dash(quorum.leader),
                    quorum.epoch, quorum.high_watermark));
  Table table{{"NODE", "ROLE", "END", "LAG", "HEARD"}};
  const auto add = [&](const QuorumInfo::Member& member, std::string_view role) {
    table.add(member.id, role, or_dash(member.end_offset), or_dash(quorum_lag(quorum, member)),
              member.last_heard ? ago(*member.last_heard) : "-");
  };
  for (const QuorumInfo::Member& voter : quorum.voters) add(voter, voter.id == quorum.leader ? "leader" : "voter");
  for (const QuorumInfo::Member& observer : quorum.observers) add(observer, "observer");
  table.print();
}

Result<int> describe_metadata_quorum(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args, inspection_defaults()));
  tools::AdminSession session{settings};
  Result<QuorumInfo> quorum = session.admin.describe_quorum();
  if (!quorum && quorum.error().fix.empty()) quorum.error().fix = "check that a majority of the controllers run";
  if (!quorum) return fail(quorum.error());
  args.json() ? print_quorum_json(*quorum) : print_quorum_text(*quorum);
  return exit_done;
}

}  // namespace

Command cluster_describe_command() {
  return {.name = "describe",
          .summary = "Show the brokers, what each leads and holds, and how full its disk is",
          .flags = inspection_flags(),
          .examples = {{"klog cluster describe", "See whether leaders and data are spread evenly"}},
          .run = describe_whole_cluster};
}

Command cluster_quorum_command() {
  return {.name = "quorum",
          .summary = "Show the Raft quorum that holds the metadata, and how far each member has got",
          .flags = inspection_flags(),
          .examples = {{"klog cluster quorum", "Check that no voter lags before restarting another"}},
          .run = describe_metadata_quorum};
}

}  // namespace klog::cmd
