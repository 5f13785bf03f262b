#include "cmd/completion.h"

#include <algorithm>

#include "base/strings.h"
#include "cmd/parser.h"
#include "cmd/shell_line.h"

namespace klog::cmd {
namespace {

// The words of an unfinished line. The real parser would refuse most such lines, so this passes over what is wrong.
struct LooseParse {
  Arguments::Values flags;
  std::size_t positional_count = 0;
  std::optional<Flag> awaiting_value;
  bool after_dashes = false;
};

// The flag that takes a value in "--key", "--key=a", "-k" or "-Zka", and where the value starts if the word holds it.
struct ValuedFlag {
  Flag flag;
  std::optional<std::size_t> value_at;
};

std::optional<ValuedFlag> valued_flag_in(const Command& command, std::string_view word) {
  if (word.starts_with("--")) {
    const std::size_t equals = word.find('=');
    const auto flag = find_flag(command, word.substr(0, equals));
    if (!flag || flag->value.empty()) return std::nullopt;
    return ValuedFlag{*flag, equals == std::string_view::npos ? std::nullopt : std::optional{equals + 1}};
  }
  for (std::size_t i = 1; word.starts_with('-') && i < word.size(); ++i) {
    const auto flag = find_flag(command, std::string{'-', word[i]});
    if (!flag || flag->value.empty()) continue;
    return ValuedFlag{*flag, i + 1 == word.size() ? std::nullopt : std::optional{i + 1}};
  }
  return std::nullopt;
}

LooseParse parse_loosely(const Command& command, const std::vector<std::string>& words) {
  LooseParse parse;
  const auto give = [&](const Flag& flag, const std::string& value) {
    parse.flags[std::string{flag.name()}].push_back(expand_simply(value));
  };
  for (const std::string& word : words) {
    if (const auto flag = std::exchange(parse.awaiting_value, std::nullopt)) {
      give(*flag, word);
    } else if (parse.after_dashes || !word.starts_with('-') || word == "-") {
      ++parse.positional_count;
    } else if (word == "--") {
      parse.after_dashes = true;
    } else if (const auto valued = valued_flag_in(command, word)) {
      if (valued->value_at) give(valued->flag, word.substr(*valued->value_at));
      if (!valued->value_at) parse.awaiting_value = valued->flag;
    }
  }
  return parse;
}

const Positional* next_positional(const Command& command, const LooseParse& parse) {
  std::size_t given = parse.positional_count;
  for (const Positional& positional : command.positionals) {
    if (positional.repeats()) return &positional;
    if (parse.flags.contains(positional.flag_name())) continue;
    if (given-- == 0) return &positional;
  }
  return nullptr;
}

// Anyone may name a group. No shell takes control characters as text, and none would quote a leading - or fish a ~.
bool is_fit_to_offer(std::string_view name) {
  return !name.empty() && printable(name) == name && !name.starts_with('-') && !name.starts_with('~');
}

class Completer {
 public:
  Completer(const Command& command, std::string_view typed, std::string_view line)
      : command_{command}, typed_{typed}, line_{line} {}

  Completions after(const LooseParse& parse) const {
    if (parse.awaiting_value) return values(parse.awaiting_value->value);
    if (parse.after_dashes && !command_.trailing.empty()) return {Completions::Kind::files};
    if (typed_.starts_with('-') && !parse.after_dashes) {
      const auto valued = valued_flag_in(command_, typed_);
      return valued && valued->value_at ? values(valued->flag.value, *valued->value_at) : flags();
    }
    if (!command_.subcommands.empty()) return subcommands();
    const Positional* positional = next_positional(command_, parse);
    return positional != nullptr ? values(positional->name) : flags();
  }

 private:
  Completions subcommands() const {
    Completions found;
    for (const Command& each : command_.subcommands) found.words.push_back({std::string{each.name}, each.summary});
    return found;
  }

  Completions flags() const {
    const auto implied = std::ranges::find(command_.subcommands, command_.default_subcommand, &Command::name);
    std::vector<Flag> offered = (implied == command_.subcommands.end() ? command_ : *implied).all_flags();
    Completions found;
    for (const Flag& flag : offered) {
      for (const std::string_view name : split_list(flag.names)) found.words.push_back({std::string{name}, flag.help});
    }
    if (!command_.subcommands_as_flags) return found;
    for (const Command& each : command_.subcommands)
      found.words.push_back({fmt::format("--{}", each.name), each.summary});
    return found;
  }

  // The value starts at `value_at` of the typed word.
  Completions values(std::string_view value_name, std::size_t value_at = 0) const {
    const std::string_view stem = value_name.substr(0, value_name.find_first_of("[:,"));
    if (stem == "FILE" || stem == "PATH") return {Completions::Kind::files};
    if (stem == "DIR") return {Completions::Kind::directories};

    Completions found;
    const auto offer = [&](std::string_view value) {
      found.words.push_back({fmt::format("{}{}", typed_.substr(0, value_at), value)});
    };
    for (const std::string_view choice : split_list(value_name, '|')) {
      if (value_name.contains('|') && to_lower(choice) == choice) offer(choice);
    }
    // Flags after the cursor choose the cluster too.
    const LooseParse whole = parse_loosely(command_, read_shell_line(fmt::format("{} ", line_)).words);
    for (const std::string& name : live_names(stem, command_, whole.flags, typed_.substr(value_at))) {
      if (is_fit_to_offer(name)) offer(name);
    }
    return found;
  }

  const Command& command_;
  std::string_view typed_;
  std::string_view line_;
};

}  // namespace

Completions complete(const Command& root, std::string_view before, std::string_view line) {
  ShellLine typed = read_shell_line(before);
  if (typed.redirects) return {Completions::Kind::files};
  // Asking for help stops at a command whose subcommand is still to come, where a run would fail or take the default.
  if (typed.words.empty() || typed.words.front() != "help") typed.words.insert(typed.words.begin(), "help");
  const Result<Selection> selection = select_command(root, std::move(typed.words));
  if (!selection) return {};
  return Completer{*selection->command, typed.last, line}.after(parse_loosely(*selection->command, selection->words));
}

}  // namespace klog::cmd
