// What `klog dump-segment` does. It reads klog's files and Kafka's alike, and opens none for writing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "log/batch_info.h"
#include "log/index.h"
#include "log/scanner.h"
#include "runtime/disk.h"
#include "tools/dump_printer.h"

namespace klog::tools {

class SegmentDump {
 public:
  struct Options {
    bool records = false;
    // Beyond framing, CRCs and order: parse every record, and hold indexes against their log.
    bool verify = false;
    std::optional<LogContent> content;  // Else the names of a file and its directory tell.
  };
  struct Totals {
    std::int64_t files = 0, batches = 0, records = 0, damages = 0;
    std::optional<Error> first_damage;
  };

  SegmentDump(Disk& disk, DumpPrinter& printer, Options options) : disk_{disk}, printer_{printer}, options_{options} {}

  // A segment's file, a metadata snapshot of Kafka's, klog's journal, a directory of such, or a whole data directory.
  // Damage is printed and counted; an error means that the path could not be read.
  Status dump(const std::string& path);
  const Totals& totals() const { return totals_; }

 private:
  using Batches = std::vector<log::BatchInfo>;
  struct IndexFile {
    std::string path;
    Offset base;
    log::IndexKind kind;
    Bytes content;
  };
  // A batch that starts later than the one before it ended.
  struct Skipper {
    std::uint64_t position;
    Offset from;
  };

  Status dump_file(const std::string& path);
  Status dump_directory(const std::string& path, bool descend);
  Status dump_segment(const std::string& stem, Offset base);
  Status dump_journal_file(const std::string& path);
  Status dump_lone_index(const std::string& path, Offset base, log::IndexKind kind);
  // Gives the batches to hold indexes against, if that is asked for and the log is sound.
  Result<std::optional<Batches>> dump_log(const std::string& path, std::optional<Offset> base, bool print_batches);
  // The next batch that matches its CRC. Damage on the way is reported and passed over.
  Result<std::optional<record::BatchView>> next_sound_batch(const File& file, std::uint64_t end, log::Scanner& scanner);
  void dump_batch(std::uint64_t position, record::BatchView batch);
  void check_order(std::uint64_t position, record::BatchView batch);
  Status dump_records(std::uint64_t position, record::BatchView batch);
  void dump_index(const IndexFile& file, const std::optional<Batches>& batches, bool print_entries);
  template <class Entry>
  void dump_entries(const IndexFile& file, const std::optional<Batches>& batches, bool print_entries);
  void forget_order();
  void begin_file(const std::string& path);
  void damage(std::uint64_t position, std::string_view what);

  Disk& disk_;
  DumpPrinter& printer_;
  Options options_;
  Totals totals_;
  std::string path_;
  LogContent content_ = LogContent::plain;
  std::optional<Offset> base_;      // Unless the file was renamed.
  std::optional<Skipper> skipper_;  // The last batch, if it is one.
  bool after_damage_ = false;       // Which explains a skip.
  // What the next batch may not go back from. They carry over between the segments of a directory.
  Offset end_offset_{};
  Epoch epoch_ = none_of<Epoch>;
};

}  // namespace klog::tools
