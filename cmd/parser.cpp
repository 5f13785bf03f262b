#include "cmd/parser.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "base/strings.h"
#include "cmd/cli11_parser.h"
#include "cmd/suggest.h"

namespace klog::cmd {
namespace {

// "-" is standard input and "-5" a number.
bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

std::unexpected<Error> unknown_flag(const Selection& selection, std::string_view word) {
  std::vector<std::string_view> names;
  for (const Flag& flag : selection.command->all_flags()) {
    for (const std::string_view name : split_list(flag.names)) {
      if (name.starts_with("--")) names.push_back(name);
    }
  }
  const std::string_view name = word.substr(0, word.find('='));
  const std::string cause = fmt::format("'{}' has no flag {}", selection.path, quote(name));
  for (const ForeignFlag& foreign : selection.command->foreign_flags) {
    if (Flag{foreign.names}.is_called(name)) return usage_error(cause, std::string{foreign.advice});
  }
  const auto meant = name.starts_with("--") ? likely_meant(name, names) : std::nullopt;
  return usage_error(cause, meant ? fmt::format("did you mean {}?", *meant) : "");
}

// Gives back the words that are not flags of the command.
Result<std::vector<std::string>> bind_flags(const Selection& selection, Arguments::Values& values) {
  const std::vector<Flag> flags = selection.command->all_flags();
  std::vector<FlagUse> uses;
  for (const Flag& flag : flags) uses.push_back({.names = std::string{flag.names}, .takes_value = !flag.value.empty()});
  std::vector<std::string> rest = KLOG_TRY(take_flags(uses, selection.words));
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (uses[i].takes_value && uses[i].values.size() > 1 && !flags[i].repeats) {
      return usage_error(fmt::format("{} is given more than once", flags[i].name()), "it takes one value");
    }
    values.emplace(flags[i].name(), std::move(uses[i].values));
  }
  return rest;
}

Status bind_positionals(const Command& command, std::span<const std::string> words, Arguments::Values& values) {
  for (const Positional& positional : command.positionals) {
    std::vector<std::string>& bound = values[std::string{positional.name}];
    if (!positional.flag.empty()) bound = values[std::string{positional.flag_name()}];
    while (!words.empty() && (bound.empty() || positional.repeats())) {
      bound.push_back(words.front());
      words = words.subspan(1);
    }
    if (bound.empty() && positional.required()) return usage_error(fmt::format("{} is missing", positional.name));
  }
  if (!words.empty()) return usage_error(fmt::format("unexpected argument {}", quote(words.front())));
  return {};
}

}  // namespace

Result<Arguments> parse_arguments(const Selection& selection) {
  const Command& command = *selection.command;
  Arguments::Values values;
  std::vector<std::string> words = KLOG_TRY(bind_flags(selection, values));

  const auto dashes = std::ranges::find(words, "--");
  if (const auto stray = std::find_if(words.begin(), dashes, looks_like_flag); stray != dashes) {
    return unknown_flag(selection, *stray);
  }
  if (!command.trailing.empty()) {
    if (words.end() - dashes < 2 && (dashes != words.end() || !command.trailing_is_optional)) {
      return usage_error(fmt::format("{} is missing", command.trailing), "give it at the end, after --");
    }
    values.emplace(command.trailing, std::vector(dashes == words.end() ? dashes : dashes + 1, words.end()));
    words.erase(dashes, words.end());
  } else if (dashes != words.end()) {
    words.erase(dashes);
  }
  KLOG_TRY(bind_positionals(command, words, values));

  Arguments args{std::move(values)};
  const std::optional<bool> json = KLOG_TRY(args.choice<bool>("--output", {{"text", false}, {"json", true}}));
  if (json == false) KLOG_TRY(args.at_most_one_of({"--json", "--output"}));
  return args;
}

}  // namespace klog::cmd
