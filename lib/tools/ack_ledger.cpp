#include "tools/ack_ledger.h"

#include <algorithm>

#include "base/strings.h"
#include "text/record_json.h"

namespace klog::tools {

void AckLedger::expect(std::span<const client::OutgoingRecord> records) {
  const std::scoped_lock lock{mutex_};
  totals_.sent += std::ssize(records);
  if (format_ == AckFormat::none) return;
  for (const client::OutgoingRecord& record : records) {
    entries_.push_back({.token = record.token, .timestamp = or_none(record.timestamp), .content = content_of(record)});
    held_bytes_ += sizeof(Entry) + entries_.back().content.size();
  }
}

void AckLedger::settle(const client::Delivery& delivery) {
  const std::scoped_lock lock{mutex_};
  if (!delivery.error) {
    totals_.acknowledged += std::ssize(delivery.tokens);
  } else {
    if (!delivery.outcome_unknown) totals_.refused += std::ssize(delivery.tokens);
    std::optional<Failure>& first = totals_.first_failure;
    if (!first || delivery.tokens.front() < first->token)
      first = {delivery.tokens.front(), *delivery.error, delivery.culprit};
  }
  if (format_ == AckFormat::none) return;

  for (std::size_t i = 0; i < delivery.tokens.size(); ++i) {
    const auto entry = std::ranges::lower_bound(entries_, delivery.tokens[i], {}, &Entry::token);
    if (entry == entries_.end()) return;  // It was given up.
    entry->settled = true;
    entry->partition = or_none(delivery.partition);
    entry->timestamp = delivery.append_time.value_or(entry->timestamp);
    if (delivery.base_offset) entry->offset = *delivery.base_offset + static_cast<std::int64_t>(i);
    entry->acknowledged = !delivery.error;
  }
}

std::string AckLedger::take_lines(bool all) {
  const std::scoped_lock lock{mutex_};
  std::string lines;
  for (; !entries_.empty() && (all || entries_.front().settled); entries_.pop_front()) {
    if (entries_.front().acknowledged) append_line(lines, entries_.front());
    held_bytes_ -= sizeof(Entry) + entries_.front().content.size();
  }
  return lines;
}

AckLedger::Totals AckLedger::totals() const {
  const std::scoped_lock lock{mutex_};
  return totals_;
}

std::string AckLedger::content_of(const client::OutgoingRecord& record) const {
  if (format_ == AckFormat::terminal_text) return printable(record.value.value_or(""));
  if (format_ == AckFormat::text) return std::string{record.value.value_or("")};
  std::string members;
  JsonWriter json{members};
  text::write_content(json, record.key, record.value, record.headers);
  return members;
}

void AckLedger::append_line(std::string& out, const Entry& entry) const {
  if (format_ == AckFormat::json) {
    JsonWriter json{out};
    text::write_place(json.begin_object(), {topic_, entry.partition}, entry.offset, entry.timestamp);
    json.raw(entry.content).end_object();
  } else {
    fmt::format_to(std::back_inserter(out), "{}\t{}\t{}", entry.partition, entry.offset, entry.content);
  }
  out += '\n';
}

}  // namespace klog::tools
