#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "base/json_writer.h"
#include "log/index.h"
#include "record/record.h"
#include "tools/internal_records.h"

namespace klog::tools {

// Words what dump-segment finds, a line for each thing: as JSON, or as the same fields in `name=value` form.
class DumpPrinter {
 public:
  // `write` is given many whole lines at a time.
  DumpPrinter(bool json, Callback<std::string_view> write) : as_json_{json}, write_{std::move(write)} {}

  // What follows is in this file.
  void begin_file(const std::string& path, std::optional<TopicPartition> partition);

  void batch(std::uint64_t position, record::BatchView batch, bool crc_ok);
  // These two are given the position of their batch.
  void record(std::uint64_t position, const record::Record& record, const std::optional<Decoded>& decoded);
  void marker(std::uint64_t position, record::BatchView batch, record::Marker marker);
  void entry(std::uint64_t position, Offset base, log::OffsetEntry entry);
  void entry(std::uint64_t position, Offset base, log::TimeEntry entry);
  void entry(std::uint64_t position, Offset base, log::AbortEntry entry);

  // The parts of klog's metadata log. The last two are given the position of their write.
  void journal(const raft::Replica& owner);
  void write(std::uint64_t position, const raft::Write& write);
  void snapshot(std::uint64_t position, const raft::Snapshot& snapshot);
  void metadata(std::uint64_t position, raft::Position place, const Decoded& decoded);

  void damage(std::uint64_t position, std::string_view message);

  void flush();

 private:
  void begin_line(std::string_view type, std::uint64_t position);
  void field(std::string_view name, const auto& value);
  template <class T>
  void field(std::string_view name, const std::optional<T>& value);
  void decoded_fields(const Decoded& decoded);
  void end_line();

  bool as_json_;
  Callback<std::string_view> write_;
  std::string path_;
  bool path_printed_ = false;
  std::optional<TopicPartition> partition_;
  std::string out_;
  std::optional<JsonWriter> json_;
};

}  // namespace klog::tools
