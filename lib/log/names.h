// The names of a partition's directory and of the files in it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "log/index.h"

namespace klog::log {

inline constexpr std::string_view log_suffix = ".log";
inline constexpr PerIndex<std::string_view> index_suffixes{".index", ".timeindex", ".txnindex"};

inline constexpr std::string_view identity_name = "partition.id";
inline constexpr std::string_view checkpoint_name = "checkpoint";
inline constexpr std::string_view staged_checkpoint_name = "checkpoint.new";
inline constexpr std::string_view scratch_name = "cleaner.scratch";
inline constexpr std::string_view high_watermarks_name = "high-watermarks";

std::string join(std::string_view directory, std::string_view name);

// "00000000000000000042.log"
std::string segment_file_name(Offset base, std::string_view suffix);
struct SegmentFile {
  Offset base{};
  std::optional<IndexKind> index;  // None for the .log itself.

  auto operator<=>(const SegmentFile&) const = default;
};
std::optional<SegmentFile> parse_segment_file_name(std::string_view name);

// What a segment's file has after its name until its place is free: ".3.cleaned" for the third rewrite.
std::string staged_suffix(std::int64_t rewrites);
struct StagedFile {
  std::string_view final_name;
  SegmentFile file;
  std::int64_t rewrites = 0;
};
std::optional<StagedFile> parse_staged_file_name(std::string_view name);

// Whether "TOPIC-PARTITION" is a name that Kafka allows, and so one plain component of a path.
bool is_safe(const TopicPartition& name);
std::optional<TopicPartition> parse_directory_name(std::string_view name);

}  // namespace klog::log
