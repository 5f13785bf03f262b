#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/groups.h"
#include "cmd/output.h"
#include "runtime/posix/process.h"
#include "tools/suggestions.h"

namespace klog::cmd {
namespace {

using ResetTarget = decltype(tools::ResetOrder::target);

Result<text::Bound> parse_moment(std::string_view word) {
  const Timestamp time = KLOG_TRY(parse_time(word, posix::wall_time()));
  return text::Bound{text::Bound::Kind::time, raw(time)};
}

Result<text::Bound> parse_age(std::string_view word) {
  std::optional<Duration> age = parse_iso_duration(word);
  if (const Result<Duration> plain = parse_duration(word)) age = *plain;
  if (!age) return usage_error(fmt::format("{} is not a duration", quote(word)), "give one such as 90m or PT1H30M");
  return text::Bound{text::Bound::Kind::time, std::max<std::int64_t>(raw(posix::wall_time()) - to_millis(*age), 0)};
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

Status check_reset_flags(const Arguments& args, bool has_target) {
  KLOG_TRY(check_groups_are_named(args));
  KLOG_TRY(args.at_most_one_of({"--execute", "--dry-run"}));
  KLOG_TRY(args.at_most_one_of({"--topic", "--all-topics"}));
  if (!has_target && (args.has("--execute") || !args.has("--export"))) {
    return usage_error("there is nowhere to move the group", "give --to, --shift-by or --from-file, or only --export");
  }
  if (args.has("--export") && args.json())
    return usage_error("--export prints CSV, not JSON", "`klog groups describe --json` has the offsets too");
  if (args.all("GROUP").size() != 1 && (args.has("--export") || args.has("--from-file"))) {
    return usage_error("a file of offsets is that of one group", "name just one");
  }
  return {};
}

using GroupMoves = std::vector<std::pair<std::string, std::vector<tools::ResetMove>>>;

// For all groups before any is moved, so that one with members stops the whole reset.
Result<GroupMoves> plan_resets(client::BlockingAdmin& admin, const Arguments& args, tools::ResetOrder order) {
  const std::vector<std::string> groups = KLOG_TRY(named_groups(admin, args));
  GroupMoves plans;
  for (const std::string& group : groups) {
    order.group = group;
    Result<std::vector<tools::ResetMove>> moves = tools::plan_reset(admin, order);
    // It has no offsets to move.
    if (!moves && args.has("--all-groups") && moves.error().code == ErrorCode::group_id_not_found) continue;
    if (!moves) return fail(tools::with_nearest_group(admin, group, moves.error()));
    plans.emplace_back(group, *std::move(moves));
  }
  return plans;
}

Status move_group(client::BlockingAdmin& admin, const Arguments& args, const std::string& group,
                  std::span<const tools::ResetMove> moves) {
  client::GroupPositions positions;
  for (const tools::ResetMove& move : moves) positions[move.partition] = move.to;
  if (const auto outside = std::ranges::count_if(moves, &tools::ResetMove::clamped); outside > 0) {
    warn(fmt::format("in {} the offset is outside the log, so the nearest end is taken",
                     format_count(outside, "partition")));
  }
  const bool execute = args.has("--execute");
  if (execute) KLOG_TRY(admin.set_group_positions(group, positions));
  if (args.all("GROUP").size() != 1 && !args.json()) print_line(fmt::format("Group  {}", printable(group)));
  args.has("--export") ? print(tools::format_positions(positions)) : print_reset(group, moves, execute, args.json());
  if (execute) note(fmt::format("Group {} was moved.", quote(group)));
  return {};
}

Result<int> reset_group(const Arguments& args) {
  const std::optional<ResetTarget> target = KLOG_TRY(reset_target(args));
  KLOG_TRY(check_reset_flags(args, target.has_value()));
  // An offset that is named may lie past an open transaction. The end, and a time, are looked for before it.
  const auto* place = target ? std::get_if<text::Bound>(&*target) : nullptr;
  const bool is_looked_for = place != nullptr && place->kind != text::Bound::Kind::offset;
  client::Settings settings = KLOG_TRY(client_settings(args));
  settings.read_committed &= is_looked_for;
  tools::AdminSession session{settings};
  const std::vector<TopicPartition> partitions = KLOG_TRY(tools::find_partitions(session.admin, args.all("--topic")));
  if (!target) {
    const std::string& group = args.all("GROUP").front();
    const Result<client::GroupPositions> positions = tools::export_positions(session.admin, group, partitions);
    if (!positions) return fail(tools::with_nearest_group(session.admin, group, positions.error()));
    print(tools::format_positions(*positions));
    return exit_done;
  }

  const GroupMoves plans = KLOG_TRY(plan_resets(session.admin, args, {.partitions = partitions, .target = *target}));
  for (const auto& [group, moves] : plans) KLOG_TRY(move_group(session.admin, args, group, moves));
  if (!args.has("--execute")) note("Nothing was changed. Add --execute to do it.");
  return exit_done;
}

}  // namespace

Command groups_reset_command() {
  const std::vector<Flag> flags{
      {"--topic", "TOPIC[:0,3]", "The partitions to move (default: all that have a commit)", true},
      {"--to,--to-offset", "start|end|OFFSET|@TIME", "Move to this place"},
      {"--shift-by", "N", "Move by this many offsets; backwards if negative"},
      {"--from-file", "FILE", "Move to the offsets in a file that --export wrote"},
      {"--export", "", "Print topic,partition,offset lines: of the commits, or with a move, of the new offsets"},
      {"--execute", "", "Do it. Without this, the move is only shown"},
      {"--dry-run", "", "Only show the move, which is the default"},
      {"--all-groups", "", "Move every group"},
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
          .positionals = group_arguments("The groups to move", Arity::any),
          .flags = flags + client_flags(),
          .examples = {{"klog groups reset billing --export > undo.csv", "Save the offsets, for --from-file"},
                       {"klog groups reset billing --to @-1h --execute", "Read the last hour again"}},
          .run = reset_group};
}

}  // namespace klog::cmd
