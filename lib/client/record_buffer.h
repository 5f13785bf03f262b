#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "client/producer.h"

namespace klog::client {

// The bytes of a record's key, value and headers.
std::size_t content_size(const OutgoingRecord& record);

// Copies of records that cannot go into a batch yet, without an allocation for each.
// Threads: one at a time.
class RecordBuffer {
 public:
  void add(const OutgoingRecord& record);
  void clear();

  std::span<const OutgoingRecord> records() const { return records_; }
  bool empty() const { return records_.empty(); }
  // Roughly the memory that they take.
  std::size_t size() const { return size_; }

 private:
  record::Field keep(record::Field field);

  std::pmr::monotonic_buffer_resource arena_;
  std::vector<OutgoingRecord> records_;
  std::size_t size_ = 0;
};

}  // namespace klog::client
