#include "cmd/topics_cleaning.h"

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/output.h"
#include "runtime/posix/process.h"
#include "tools/read_plan.h"

namespace klog::cmd {
namespace {

Result<text::Bound> parse_trim_point(std::string_view word) {
  if (word == "end") return text::log_end;
  if (word.starts_with('@')) {
    const Result<Timestamp> time = parse_time(word.substr(1), posix::wall_time());
    if (!time) return usage_error(fmt::format("--before: {}", time.error().cause), time.error().fix);
    return text::Bound{text::Bound::Kind::time, raw(*time)};
  }
  const auto offset = parse_integer<std::int64_t>(word);
  if (offset && *offset >= 0) return text::Bound{text::Bound::Kind::offset, *offset};
  return usage_error(fmt::format("--before cannot be {}", quote(word)), "give an offset, @TIME or end");
}

void print_partition_offsets(const Arguments& args, const std::string& topic, const client::PartitionOffsets& offsets,
                             std::string_view field, std::string heading) {
  Table table{{"PARTITION", std::move(heading)}};
  for (const auto& [partition, offset] : offsets) {
    if (!args.json()) {
      table.add(partition, offset);
      continue;
    }
    std::string line;
    JsonWriter{line}
        .begin_object()
        .field("topic", topic)
        .field("partition", raw(partition))
        .field(field, raw(offset))
        .end_object();
    print_line(line);
  }
  if (!args.json()) table.print();
}

Result<int> trim_topic(const Arguments& args) {
  if (!args.has("--before")) return usage_error("it is not said what to delete", "give --before OFFSET, @TIME or end");
  const text::Bound point = KLOG_TRY(parse_trim_point(args.all("--before").front()));
  const std::optional<std::int32_t> only = KLOG_TRY(args.integer<std::int32_t>("--partition", 0));
  const client::Settings settings = KLOG_TRY(client_settings(args, {.read_committed = false}));
  client::LoopThread thread;
  client::BlockingAdmin admin{thread, settings};

  const std::string name = args.all("TOPIC").front();
  const auto topics = KLOG_TRY(tools::find_topics(admin, {&name, 1}));
  const auto wanted = only ? std::vector{PartitionId{*only}} : std::vector<PartitionId>{};
  const auto partitions = KLOG_TRY(tools::select_partitions(topics, wanted));
  const auto stretches = KLOG_TRY(tools::locate(admin, partitions, text::log_start, point));
  client::PartitionOffsets before;
  std::int64_t count = 0;
  for (const tools::Stretch& stretch : stretches) {
    before[stretch.partition.partition] = stretch.end;
    count += stretch.end - stretch.start;
  }
  const std::string question = fmt::format("Delete up to {} of {} from", format_count(count, "record"), quote(name));
  if (count > 0) KLOG_TRY(confirm_on_cluster(args, settings, question));
  const client::PartitionOffsets starts = KLOG_TRY(admin.delete_records(name, std::move(before)));
  print_partition_offsets(args, name, starts, "start_offset", "START");
  return exit_done;
}

Result<int> compact_topic(const Arguments& args) {
  client::Settings settings = KLOG_TRY(client_settings(args));
  client::LoopThread thread;
  const std::string name = args.all("TOPIC").front();
  {
    client::BlockingAdmin admin{thread, settings};
    KLOG_TRY(tools::find_topics(admin, {&name, 1}));
  }
  if (!args.has("--timeout")) settings.timeout = 1h;
  const client::PartitionOffsets cleaned = KLOG_TRY(client::BlockingAdmin(thread, settings).compact_topic(name));
  print_partition_offsets(args, name, cleaned, "compacted_before", "COMPACTED BEFORE");
  return exit_done;
}

}  // namespace

Command topics_trim_command() {
  const std::vector<Flag> flags{
      {"--before", "OFFSET|@TIME|end", "The first record to keep, in each partition"},
      {"-p,--partition", "N", "Only this partition"},
      yes_flag,
  };
  return {.name = "trim",
          .summary = "Delete the oldest records of a topic",
          .details = "On a terminal it asks first, unless the cluster is a dev cluster.",
          .positionals = {{.name = "TOPIC", .help = "The topic to trim", .flag = "--topic"}},
          .flags = flags + client_flags(),
          .examples = {{"klog topics trim orders --before @-1h", "Keep only the last hour"},
                       {"klog topics trim orders --before end", "Empty a topic, and keep its settings and offsets"}},
          .run = trim_topic};
}

Command topics_compact_command() {
  return {.name = "compact",
          .summary = "Compact a topic now",
          .details =
              "It returns when every live replica is done, and waits up to an hour unless --timeout is given. "
              "Only klog's brokers can do this.",
          .positionals = {{.name = "TOPIC", .help = "A topic with cleanup.policy=compact", .flag = "--topic"}},
          .flags = client_flags(),
          .examples = {{"klog topics compact customers", "Leave only the last record of each key"}},
          .run = compact_topic};
}

}  // namespace klog::cmd
