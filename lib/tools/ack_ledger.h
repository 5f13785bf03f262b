#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "client/producer.h"

namespace klog::tools {

enum class AckFormat : std::uint8_t {
  none,
  text,           // Partition, offset and value, with tabs between them.
  terminal_text,  // The same, with the value's control characters escaped.
  json,           // Record objects.
};

// Keeps count of what became of the records that were sent, and puts their acknowledgements back in input order.
// Threads: settle() on the producer's loop, the rest on the sending thread.
class AckLedger {
 public:
  struct Failure {
    std::uint64_t token = 0;
    Error error;
    std::optional<std::uint64_t> culprit;  // Of the batch that begins with `token`.
  };
  struct Totals {
    std::int64_t sent = 0;
    std::int64_t acknowledged = 0;
    std::int64_t refused = 0;              // Certainly not in the log. Any others may be.
    std::optional<Failure> first_failure;  // By token.
  };

  AckLedger(std::string topic, AckFormat format) : topic_{std::move(topic)}, format_{format} {}

  // Call before sending the records, whose tokens must rise. Unless the format is `none`, they must have timestamps.
  void expect(std::span<const client::OutgoingRecord> records);
  void settle(const client::Delivery& delivery);

  // The lines of the acknowledged records before which none is still open. With `all`, open ones are given up.
  std::string take_lines(bool all);
  // The memory taken by lines that cannot be given yet.
  std::size_t held_bytes() const { return held_bytes_; }
  Totals totals() const;

 private:
  struct Entry {
    std::uint64_t token = 0;
    Timestamp timestamp{};
    std::string content;  // The part of its line that was known before it was sent.
    bool settled = false;
    bool acknowledged = false;
    PartitionId partition{};
    Offset offset = none_of<Offset>;  // A broker need not tell it for a batch that it had already.
  };

  std::string content_of(const client::OutgoingRecord& record) const;
  void append_line(std::string& out, const Entry& entry) const;

  const std::string topic_;
  const AckFormat format_;
  std::size_t held_bytes_ = 0;
  mutable std::mutex mutex_;  // For what follows.
  Totals totals_;
  std::deque<Entry> entries_;
};

}  // namespace klog::tools
