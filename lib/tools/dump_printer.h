#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "base/json_writer.h"
#include "log/index.h"
#include "record/record.h"

namespace klog::tools {

// Words what dump-segment finds, a line for each thing: as JSON, or as the same fields in `name=value` form.
class DumpPrinter {
 public:
  // `write` is given many whole lines at a time.
  DumpPrinter(bool json, Callback<std::string_view> write) : as_json_{json}, write_{std::move(write)} {}

  // What follows is in this file. Its directory's name tells the topic and the partition.
  void begin_file(const std::string& path);

  void batch(std::uint64_t position, record::BatchView batch, bool crc_ok);
  // These two are given the position of their batch.
  void record(std::uint64_t position, const record::Record& record);
  void marker(std::uint64_t position, record::BatchView batch, record::Marker marker);
  void entry(std::uint64_t position, Offset base, log::OffsetEntry entry);
  void entry(std::uint64_t position, Offset base, log::TimeEntry entry);
  void entry(std::uint64_t position, Offset base, log::AbortEntry entry);
  void damage(std::uint64_t position, std::string_view message);

  void flush();

 private:
  void begin_line(std::string_view type, std::uint64_t position);
  void field(std::string_view name, const auto& value);
  template <class T>
  void field(std::string_view name, const std::optional<T>& value);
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
