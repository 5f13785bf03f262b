#include "cmd/command.h"

#include <algorithm>

#include "base/strings.h"

namespace klog::cmd {

std::string_view Flag::name() const {
  const std::string_view rest = names.substr(std::min(names.find("--"), names.size()));
  return rest.empty() ? names : rest.substr(0, rest.find(','));
}

bool Flag::is_called(std::string_view word) const { return std::ranges::count(split_list(names), word) > 0; }

std::vector<Flag> Command::all_flags() const {
  std::vector<Flag> all = flags;
  for (const Positional& positional : positionals) {
    if (positional.flag.empty()) continue;
    all.push_back({positional.flag, positional.name, "The same as the argument", positional.repeats()});
  }
  all.push_back({"--output", "text|json", "Print text (the default) or JSON Lines"});
  all.push_back({"--json", "", "The same as --output json"});
  all.push_back({"-h,--help", "", "Show this help"});
  return all;
}

std::vector<Flag> operator+(std::vector<Flag> first, const std::vector<Flag>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::optional<Flag> find_flag(const Command& command, std::string_view name) {
  for (const Flag& flag : command.all_flags()) {
    if (flag.is_called(name)) return flag;
  }
  for (const Command& subcommand : command.subcommands) {
    if (const auto flag = find_flag(subcommand, name)) return flag;
  }
  return std::nullopt;
}

}  // namespace klog::cmd
