#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/groups.h"
#include "cmd/output.h"
#include "tools/wall_time.h"

namespace klog::cmd {
namespace {

using ResetTarget = decltype(tools::ResetOrder::target);

Result<text::Bound> parse_moment(std::string_view word) {
  const Timestamp time = KLOG_TRY(parse_time(word, tools::wall_time()));
  return text::Bound{text::Bound::Kind::time, raw(time)};
}

// ISO 8601's days, hours, minutes and seconds, such as P1DT12H or PT0.5S.
std::optional<Duration> parse_iso_duration(std::string_view word) {
  if (!word.starts_with('P') || word.ends_with('P') || word.ends_with('T')) return std::nullopt;
  word.remove_prefix(1);
  Duration sum{};
  const auto take = [&](char designator, char unit) {
    const std::size_t end = word.find_first_not_of("0123456789.");
    if (end == std::string_view::npos || word[end] != designator) return;
    const Result<Duration> part = parse_duration(fmt::format("{}{}", word.substr(0, end), unit));
    if (!part || *part > forever - sum) return;
    sum += *part;
    word.remove_prefix(end + 1);
  };
  take('D', 'd');
  if (word.starts_with('T')) {
    word.remove_prefix(1);
    take('H', 'h');
    take('M', 'm');
    take('S', 's');
  }
  return word.empty() ? std::optional{sum} : std::nullopt;
}

Result<text::Bound> parse_age(std::string_view word) {
  std::optional<Duration> age = parse_iso_duration(word);
  if (const Result<Duration> plain = parse_duration(word)) age = *plain;
  if (!age) return usage_error(fmt::format("{} is not a duration", quote(word)), "give one such as 90m or PT1H30M");
  const std::int64_t millis = std::chrono::duration_cast<std::chrono::milliseconds>(*age).count();
  return text::Bound{text::Bound::Kind::time, std::max<std::int64_t>(raw(tools::wall_time()) - millis, 0)};
}

Result<text::Bound> parse_place(std::string_view word) {
  if (word == "start" || word == "earliest" || word == "beginning") return text::log_start;
  if (word == "end" || word == "latest") return text::log_end;
  if (word.starts_with('@')) return parse_moment(word.substr(1));
  if (const auto number = parse_integer<std::int64_t>(word); number && *number >= 0)
    return text::Bound{.number = *number};
  return usage_error(fmt::format("{} is no place in a log", quote(word)), "give start, end, an offset, or @TIME");
}

// Nothing if no flag names one.
Result<std::optional<ResetTarget>> reset_target(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--to", "--shift-by", "--from-file", "--to-earliest", "--to-latest", "--to-datetime",
                                "--by-duration", "--to-current"}));
  if (args.has("--to-earliest")) return ResetTarget{text::log_start};
  if (args.has("--to-latest")) return ResetTarget{text::log_end};
  if (args.has("--to-current")) return ResetTarget{tools::Shift{}};
  const auto place =
      KLOG_TRY(args.has("--to") ? args.parsed("--to", parse_place) : args.parsed("--to-datetime", parse_moment));
  if (place) return ResetTarget{*place};
  const auto ago = KLOG_TRY(args.parsed("--by-duration", parse_age));
  if (ago) return ResetTarget{*ago};
  const auto shift = KLOG_TRY(args.integer<std::int64_t>("--shift-by", -std::numeric_limits<std::int64_t>::max()));
  if (shift) return ResetTarget{tools::Shift{*shift}};
  if (!args.has("--from-file")) return std::nullopt;
  client::GroupPositions listed = KLOG_TRY(tools::read_positions(*args.text("--from-file")));
  return ResetTarget{std::move(listed)};
}

Result<int> reset_group(const Arguments& args) {
  KLOG_TRY(args.at_most_one_of({"--execute", "--dry-run"}));
  KLOG_TRY(args.at_most_one_of({"--topic", "--all-topics"}));
  const std::optional<ResetTarget> target = KLOG_TRY(reset_target(args));
  const bool execute = args.has("--execute"), as_csv = args.has("--export");
  if (!target && (execute || !as_csv)) {
    return usage_error("there is nowhere to move the group", "give --to, --shift-by or --from-file, or only --export");
  }
  if (as_csv && args.json())
    return usage_error("--export prints CSV, not JSON", "`klog groups describe --json` has the offsets too");
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const std::string& group = args.all("GROUP").front();
  const std::vector<TopicPartition> partitions = KLOG_TRY(tools::find_partitions(session.admin, args.all("--topic")));
  if (!target) {
    const client::GroupPositions positions = KLOG_TRY(tools::export_positions(session.admin, group, partitions));
    print(tools::format_positions(positions));
    return exit_done;
  }

  const std::vector<tools::ResetMove> moves = KLOG_TRY(tools::plan_reset(session.admin, {group, partitions, *target}));
  client::GroupPositions positions;
  for (const tools::ResetMove& move : moves) positions[move.partition] = move.to;
  if (const auto outside = std::ranges::count_if(moves, &tools::ResetMove::clamped); outside > 0) {
    warn(fmt::format("in {} the offset is outside the log, so the nearest end is taken",
                     format_count(outside, "partition")));
  }
  if (execute) KLOG_TRY(session.admin.set_group_positions(group, positions));
  as_csv ? print(tools::format_positions(positions)) : print_reset(group, moves, execute, args.json());
  note(execute ? fmt::format("Group {} was moved.", quote(group)) : "Nothing was changed. Add --execute to do it.");
  return exit_done;
}

}  // namespace

Command groups_reset_command() {
  const std::vector<Flag> flags{
      {"--topic", "TOPIC[:0,3]", "The partitions to move (default: all that have a commit)", true},
      {"--to,--to-offset", "PLACE", "Move to start, end, an offset, or @TIME"},
      {"--shift-by", "N", "Move by this many offsets; backwards if negative"},
      {"--from-file", "FILE", "Move to the offsets in a file that --export wrote"},
      {"--export", "", "Print topic,partition,offset lines: of the commits, or with a move, of the new offsets"},
      {"--execute", "", "Do it. Without this, the move is only shown"},
      {"--dry-run", "", "Only show the move, which is the default"},
      {"--all-topics", "", "All partitions that have a commit, which is the default"},
      {"--to-earliest", "", "The same as --to start"},
      {"--to-latest", "", "The same as --to end"},
      {"--to-datetime", "TIME", "The same as --to @TIME"},
      {"--by-duration", "DURATION", "The same as --to @-DURATION; it also takes ISO 8601, such as PT1H30M"},
      {"--to-current", "", "The same as --shift-by 0"},
  };
  return {.name = "reset",
          .summary = "Move the offsets of a group that has no members",
          .details = "An offset outside the log becomes its nearest end. A group that does not exist is created.",
          .positionals = group_arguments("The group to move", Arity::one),
          .flags = flags + client_flags(),
          .examples = {{"klog groups reset billing --export > undo.csv", "Save the offsets, for --from-file"},
                       {"klog groups reset billing --to @-1h --execute", "Read the last hour again"}},
          .run = reset_group};
}

}  // namespace klog::cmd
