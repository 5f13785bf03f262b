#include <fmt/ranges.h>

#include "console/browse.h"
#include "console/routes.h"
#include "runtime/posix/process.h"
#include "text/json_scan.h"
#include "text/record_json.h"
#include "text/record_object.h"
#include "tools/admin_session.h"

namespace klog::console {
namespace {

constexpr std::int32_t default_page_size = 50, largest_page_size = 500;
// A cursor has an offset for each, and must fit in an address.
constexpr std::size_t most_partitions_at_once = 200;
// How far back from the ends a tail looks for what a filter passes, over all partitions.
constexpr std::int64_t tail_search_depth = 200'000;
constexpr Duration send_patience = 5s;

using Cursor = std::map<PartitionId, Offset>;

// "0:17,1:4"
Result<Cursor> parse_cursor(std::string_view text) {
  Cursor cursor;
  for (const std::string_view item : split_list(text)) {
    const std::vector<std::string_view> parts = split_list(item, ':');
    const auto partition = parts.size() == 2 ? parse_integer<std::int32_t>(parts[0]) : std::nullopt;
    const auto offset = partition ? parse_integer<std::int64_t>(parts[1]) : std::nullopt;
    if (!offset)
      return fail(ErrorCode::invalid_usage, fmt::format("after cannot hold {}", quote(item)),
                  "pass the `next` of the last page");
    cursor[PartitionId{*partition}] = Offset{*offset};
  }
  return cursor;
}

// Those without a leader that answers are left out with a warning, so that they hold up no other.
Result<std::vector<TopicPartition>> readable_partitions(Cluster& cluster, const http::Request& request,
                                                        std::vector<std::string>& warnings) {
  const client::TopicInfo topic = KLOG_TRY(named_topic(cluster, request, "topic"));
  const auto only = KLOG_TRY(number(request, "partition", 0, static_cast<std::int32_t>(topic.partitions.size()) - 1));
  const devcluster::ClusterStatus status = KLOG_TRY(cluster.home.status());
  std::vector<TopicPartition> partitions;
  cluster.watcher.look([&](const Picture& picture) {
    for (const client::PartitionInfo& each : topic.partitions) {
      if (only && raw(each.id) != only) continue;
      if (!only && std::cmp_equal(raw(each.id), most_partitions_at_once)) {
        warnings.insert(warnings.begin(),
                        fmt::format("only the first {} partitions are read; choose any other by its number", each.id));
        break;
      }
      if (each.leader && picture.answers(*each.leader) && status.runs(*each.leader) &&
          status.broker(*each.leader).delay < 1s) {
        partitions.push_back({topic.name, each.id});
        if (const auto words = picture.tell_of_hold(partitions.back())) warnings.push_back(*words);
      } else {
        warnings.push_back(fmt::format("partition {} is left out, as it has no leader that answers in time", each.id));
      }
    }
  });
  return partitions;
}

std::string page_json(const Browsed& page, Cursor cursor) {
  std::int64_t remaining = 0;
  for (const tools::Stretch& rest : page.rest) {
    cursor[rest.partition.partition] = rest.start;
    remaining += std::max<std::int64_t>(rest.end - rest.start, 0);
  }
  std::vector<std::string> items;
  for (const auto& [partition, offset] : cursor) items.push_back(fmt::format("{}:{}", partition, offset));
  std::string body;
  JsonWriter json{body};
  json.begin_object().key("records").begin_array();
  for (const std::string& record : page.records) json.raw(record);
  json.end_array().field("next", fmt::format("{}", fmt::join(items, ","))).field("remaining", remaining);
  json.field("warnings", page.warnings).end_object();
  return body;
}

}  // namespace

Answer get_records(Cluster& cluster, const http::Request& request) {
  std::vector<std::string> warnings;
  const std::vector<TopicPartition> partitions = KLOG_TRY(readable_partitions(cluster, request, warnings));
  const std::optional<std::int32_t> limit = KLOG_TRY(number(request, "limit", 1, largest_page_size));
  const Cursor cursor = KLOG_TRY(parse_cursor(request.query["after"].value_or("")));
  Browse wanted{.key = request.query["key"],
                .text = request.query["text"].value_or(""),
                .limit = static_cast<std::size_t>(limit.value_or(default_page_size)),
                .newest = !request.query["from"]};
  if (partitions.empty()) return page_json({.warnings = warnings}, cursor);

  text::OffsetRange range{.start = {text::Bound::Kind::before_end, static_cast<std::int64_t>(wanted.limit)}};
  if (wanted.key || !wanted.text.empty()) range.start.number = tail_search_depth / std::ssize(partitions);
  if (!wanted.newest)
    range = KLOG_TRY(text::parse_offset_range(std::array{*request.query["from"]}, posix::wall_time()));

  const client::Settings settings = KLOG_TRY(cluster.reachable());
  tools::AdminSession session{settings};
  wanted.stretches = KLOG_TRY(tools::locate(session.admin, partitions, range.start, range.end.value_or(text::log_end)));
  for (tools::Stretch& stretch : wanted.stretches) {
    const auto last = cursor.find(stretch.partition.partition);
    if (last == cursor.end()) continue;
    // A tail that has fallen behind skips ahead. Otherwise the cursor wins, as "-10" and "@-1m" move on.
    stretch.start = std::clamp(last->second, wanted.newest ? stretch.start : Offset{0}, stretch.end);
  }
  Browsed page = browse(session.thread, settings, wanted);
  page.warnings.insert(page.warnings.end(), warnings.begin(), warnings.end());
  return page_json(page, cursor);
}

Answer post_record(Cluster& cluster, const http::Request& request) {
  const std::string topic = KLOG_TRY(required(request, "topic"));
  const std::string_view object = trim(request.body);
  if (const text::JsonScan scan = text::scan_whole_json(object); !scan.valid())
    return fail(ErrorCode::invalid_input, "the body is no record object: " + scan.fault(object));
  text::RecordObjectReader reader;
  client::OutgoingRecord record = KLOG_TRY(reader.read(object));
  record.timestamp = record.timestamp.value_or(posix::wall_time());

  client::Settings settings = KLOG_TRY(cluster.reachable());
  settings.client_id = "klog-console";  // It is a client like any other, which faults hit and events name.
  settings.auto_create_topics = false;
  settings.delivery_timeout = settings.request_timeout = send_patience;
  Answer answer;
  const auto on_delivery = [&](const client::Delivery& delivery) {
    if (delivery.error) answer = fail(*delivery.error);
    if (delivery.error) return;
    JsonWriter json{*answer};
    text::write_place(json.begin_object(), {topic, delivery.partition.value()},
                      delivery.base_offset.value_or(none_of<Offset>), delivery.append_time.value_or(*record.timestamp));
    text::write_content(json, record.key, record.value, record.headers);
    json.end_object();
  };
  client::LoopThread thread;
  client::BlockingProducer producer{thread, settings, on_delivery};
  KLOG_TRY(producer.send(topic, record));
  KLOG_TRY(producer.flush());
  return answer;
}

}  // namespace klog::console
