// Finds the command before any flag is parsed, so flags can come on either side of its name, and only that one
// command's parser is ever built.
#include <algorithm>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "cmd/parser.h"
#include "cmd/suggest.h"

namespace klog::cmd {
namespace {

using Words = std::vector<std::string>;

bool takes_value(const Command& command, std::string_view name) {
  const auto flag = find_flag(command, name);
  return flag && !flag->value.empty();
}

// True for "--key", "-k" and "-Zk", but not for "--key=a" or "-ka".
bool takes_next_word(const Command& command, std::string_view word) {
  if (word.starts_with("--")) return takes_value(command, word);
  for (std::size_t i = 1; word.starts_with('-') && i < word.size(); ++i) {
    if (takes_value(command, std::string{'-', word[i]})) return i + 1 == word.size();
  }
  return false;
}

// The first word that `matches`, leaving out the values of flags and all that follows `--`.
Words::iterator find_word(const Command& command, Words& words, auto matches) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (matches(*word)) return word;
    if (takes_next_word(command, *word) && ++word == words.end()) break;
  }
  return words.end();
}

const Command* find_subcommand(const Command& command, std::string_view name) {
  const auto found = std::ranges::find(command.subcommands, name, &Command::name);
  return found == command.subcommands.end() ? nullptr : &*found;
}

std::vector<std::string_view> subcommand_names(const Command& command) {
  std::vector<std::string_view> names;
  for (const Command& subcommand : command.subcommands) names.push_back(subcommand.name);
  return names;
}

std::string command_choices(const Command& command) {
  return fmt::format("give one of {}", fmt::join(subcommand_names(command), ", "));
}

// "klog create" has left out the family of its command, and "klog prodce" has misspelt it.
std::unexpected<Error> no_such_subcommand(const Selection& at, std::string_view given) {
  std::vector<std::string> meant;
  for (const Command& family : at.command->subcommands) {
    if (find_subcommand(family, given)) meant.push_back(fmt::format("{} {}", family.name, given));
  }
  const auto near = likely_meant(given, subcommand_names(*at.command));
  if (near && meant.empty()) meant.emplace_back(*near);
  return usage_error(
      fmt::format("'{}' has no command {}", at.path, quote(given)),
      meant.empty() ? command_choices(*at.command) : fmt::format("did you mean '{}'?", fmt::join(meant, "' or '")));
}

// Where no command is named, it may be hiding in a flag that nobody knows, as in "klog topics --craete".
Result<const Command*> default_subcommand(Selection& at) {
  const Command& parent = *at.command;
  const auto stray = find_word(parent, at.words, [&](std::string_view word) {
    return word.starts_with("--") && !find_flag(parent, word.substr(0, word.find('=')));
  });
  if (stray != at.words.end()) {
    std::vector<std::string_view> names = subcommand_names(parent);
    for (const Flag& flag : parent.flags) names.push_back(flag.name().substr(2));
    if (const auto meant = likely_meant(stray->substr(2), names)) {
      return usage_error(fmt::format("'{}' has no flag {}", at.path, quote(*stray)),
                         fmt::format("did you mean '{}{}'?", find_subcommand(parent, *meant) ? "" : "--", *meant));
    }
  }
  if (const Command* fallback = find_subcommand(parent, parent.default_subcommand)) return fallback;
  return usage_error(fmt::format("'{}' needs a command", at.path), command_choices(parent));
}

// Takes the name of a subcommand out of the words. Null if none is named.
Result<const Command*> take_subcommand(Selection& at) {
  const Command& parent = *at.command;
  const auto word = find_word(parent, at.words, [&](std::string_view candidate) {
    if (!candidate.starts_with('-')) return true;
    return parent.subcommands_as_flags && candidate.starts_with("--") && find_subcommand(parent, candidate.substr(2));
  });
  if (word == at.words.end()) return nullptr;
  const Command* named = find_subcommand(parent, word->starts_with("--") ? word->substr(2) : *word);
  if (named == nullptr) return no_such_subcommand(at, *word);
  at.words.erase(word);
  return named;
}

bool asks_for_help(Selection& at) {
  const auto is_help = [](std::string_view word) { return word == "--help" || word == "-h"; };
  return at.wants_help || find_word(*at.command, at.words, is_help) != at.words.end();
}

}  // namespace

Result<Selection> select_command(const Command& root, std::vector<std::string> words) {
  Selection at{.command = &root, .path = std::string{root.name}, .words = std::move(words)};
  if (!at.words.empty() && at.words.front() == "help") at.words.front() = "--help";
  if (at.words.empty()) at.wants_help = true;

  while (!at.command->subcommands.empty()) {
    const Command* next = KLOG_TRY(take_subcommand(at));
    if (next == nullptr && asks_for_help(at)) break;
    if (next == nullptr) next = KLOG_TRY(default_subcommand(at));
    at.command = next;
    at.path += fmt::format(" {}", next->name);
  }
  at.wants_help = asks_for_help(at);
  return at;
}

}  // namespace klog::cmd
