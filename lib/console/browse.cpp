#include "console/browse.h"

#include <algorithm>
#include <deque>

#include "text/record_printer.h"

namespace klog::console {
namespace {

constexpr Duration browse_time = 1s, fetch_patience = 3s;
// The partitions share it, but each may give one record of any size.
constexpr std::size_t browse_bytes = 8 << 20;

struct Find {
  Timestamp time;
  Offset offset;
  std::string json;
};

// What one partition has for the page.
struct Finds {
  std::deque<Find> finds;
  std::size_t bytes = 0;
  Offset searched_to;
};

bool is_wanted(const Browse& wanted, const record::Record& record) {
  if (wanted.key && record.key != *wanted.key) return false;
  return record.key.value_or("").contains(wanted.text) || record.value.value_or("").contains(wanted.text);
}

Status search(client::BlockingConsumer& consumer, const tools::Stretch& stretch, const Browse& wanted,
              const client::Deadline& deadline, Finds& found) {
  const std::size_t byte_share = browse_bytes / wanted.stretches.size();
  text::RecordPrinter printer = text::RecordPrinter::json(false);
  consumer.assign({{stretch.partition, stretch.start, stretch.end}});
  do {
    const std::optional<client::Fetched> fetched = KLOG_TRY(consumer.poll(fetch_patience));
    if (!fetched && !consumer.finished()) return fail(ErrorCode::request_timed_out, "its leader does not answer");
    found.searched_to = fetched ? fetched->next : stretch.end;
    if (!fetched) break;
    for (const record::Record& record : fetched->records) {
      if (!is_wanted(wanted, record)) continue;
      Find& find = found.finds.emplace_back(record.timestamp, record.offset);
      printer.append(find.json, {stretch.partition}, record);
      find.json.pop_back();  // The end of the line.
      found.bytes += find.json.size();
      if (!wanted.newest && (found.finds.size() == wanted.limit || found.bytes > byte_share)) {
        found.searched_to = record.offset + 1;
        return {};
      }
      for (; found.finds.size() > wanted.limit || (found.finds.size() > 1 && found.bytes > byte_share);
           found.finds.pop_front())
        found.bytes -= found.finds.front().json.size();
    }
  } while (found.searched_to < stretch.end && deadline.left() > Duration{});
  return {};
}

// The partition whose next find is the oldest, so that each one's records stay in their order.
Finds* next_in_time(std::vector<Finds>& all) {
  Finds* next = nullptr;
  for (Finds& each : all) {
    if (!each.finds.empty() && (next == nullptr || each.finds.front().time < next->finds.front().time)) next = &each;
  }
  return next;
}

}  // namespace

Browsed browse(client::LoopThread& thread, const client::Settings& settings, const Browse& wanted) {
  Browsed page{.rest = wanted.stretches};
  std::vector<Finds> all;
  client::BlockingConsumer consumer{thread, settings};
  const client::Deadline deadline{browse_time};
  for (const tools::Stretch& stretch : wanted.stretches) {
    Finds& found = all.emplace_back(Finds{.searched_to = stretch.start});
    if (stretch.start >= stretch.end || deadline.left() == Duration{}) continue;
    if (const Status read = search(consumer, stretch, wanted, deadline, found); !read)
      page.warnings.push_back(fmt::format("{} cannot be read: {}", stretch.partition, read.error()));
  }

  while (wanted.newest || page.records.size() < wanted.limit) {
    Finds* next = next_in_time(all);
    if (next == nullptr) break;
    page.records.push_back(std::move(next->finds.front().json));
    next->finds.pop_front();
  }
  if (page.records.size() > wanted.limit)
    page.records.erase(page.records.begin(), page.records.end() - static_cast<std::ptrdiff_t>(wanted.limit));
  for (std::size_t i = 0; i < all.size(); ++i)
    page.rest[i].start = all[i].finds.empty() ? all[i].searched_to : all[i].finds.front().offset;
  return page;
}

}  // namespace klog::console
