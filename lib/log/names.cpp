#include "log/names.h"

#include <algorithm>

#include "base/strings.h"

namespace klog::log {

std::string join(std::string_view directory, std::string_view name) { return fmt::format("{}/{}", directory, name); }

std::string segment_file_name(Offset base, std::string_view suffix) { return fmt::format("{:020}{}", base, suffix); }

std::optional<SegmentFile> parse_segment_file_name(std::string_view name) {
  constexpr std::size_t digits = 20;
  if (name.size() <= digits || !name.starts_with('0')) return std::nullopt;
  const auto base = parse_integer<std::int64_t>(name.substr(0, digits));
  if (!base) return std::nullopt;
  const std::string_view suffix = name.substr(digits);
  if (suffix == log_suffix) return SegmentFile{.base = Offset{*base}};
  for (const IndexKind kind : index_kinds) {
    if (suffix == index_suffixes[kind]) return SegmentFile{.base = Offset{*base}, .index = kind};
  }
  return std::nullopt;
}

std::string staged_suffix(std::int64_t rewrites) { return fmt::format(".{}.cleaned", rewrites); }

std::optional<StagedFile> parse_staged_file_name(std::string_view name) {
  constexpr std::string_view ending = ".cleaned";
  if (!name.ends_with(ending)) return std::nullopt;
  name.remove_suffix(ending.size());
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto file = parse_segment_file_name(name.substr(0, dot));
  const auto rewrites = parse_integer<std::int64_t>(name.substr(dot + 1));
  if (!file || !rewrites) return std::nullopt;
  return StagedFile{.final_name = name.substr(0, dot), .file = *file, .rewrites = *rewrites};
}

bool is_safe(const TopicPartition& name) {
  constexpr std::size_t max_length = 249;
  return !name.topic.empty() && name.topic.size() <= max_length && name.topic != "." && name.topic != ".." &&
         is_made_of(name.topic, "._-") && raw(name.partition) >= 0;
}

std::optional<TopicPartition> parse_directory_name(std::string_view name) {
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const auto number = parse_integer<std::int32_t>(name.substr(dash + 1));
  if (!number) return std::nullopt;
  TopicPartition parsed{.topic = std::string{name.substr(0, dash)}, .partition = PartitionId{*number}};
  if (!is_safe(parsed) || fmt::format("{}", parsed) != name) return std::nullopt;
  return parsed;
}

}  // namespace klog::log
