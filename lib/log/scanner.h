#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "record/batch.h"
#include "runtime/disk.h"

namespace klog::log {

// A `corrupt_message` error that names the place.
Error damage_at(std::string_view path, std::uint64_t position, std::string_view what);

// Walks the batches in part of a segment file, reading a window at a time. The file and the path must outlive it.
// A view that it gives lasts until the next call. Damage is `corrupt_message`; other errors are the disk's.
// Threads: any one.
class Scanner {
 public:
  // Enough for all the headers between two index entries, at Kafka's default interval.
  static constexpr std::size_t header_window = 4096 + record::header_size;
  static constexpr std::size_t bulk_window = 1 << 20;

  Scanner(const File& file, std::string_view path, std::uint64_t from, std::uint64_t end, std::size_t window)
      : file_{file}, path_{path}, position_{from}, next_{from}, end_{end}, window_{window} {}

  // The header of the next batch, which is plausible and whose batch lies before the end. Nothing at the end.
  Result<std::optional<record::BatchView>> next();
  // All of that batch.
  Result<record::BatchView> whole();
  // All of that batch, if it matches its CRC.
  Result<record::BatchView> verified();

  // Of the batch that next() gave or refused.
  std::uint64_t position() const { return position_; }
  // Where next() goes on.
  void seek(std::uint64_t position) { next_ = position; }

 private:
  Result<const char*> load(std::size_t length);

  const File& file_;
  std::string_view path_;
  std::uint64_t position_, next_, end_;
  std::size_t window_;
  Bytes buffer_;
  std::uint64_t buffer_position_ = 0;
  std::size_t buffered_ = 0;
};

}  // namespace klog::log
