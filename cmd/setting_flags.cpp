#include "cmd/setting_flags.h"

#include <algorithm>

#include "base/strings.h"
#include "config/spelling.h"

namespace klog::cmd {

Result<Arguments::Pairs> setting_pairs(const Arguments& args, std::string_view flag) {
  Arguments::Pairs pairs = KLOG_TRY(args.pairs(flag));
  for (auto& [name, value] : pairs) value = KLOG_TRY(config::without_unit(name, value));
  return pairs;
}

std::vector<Flag> setting_change_flags() {
  return {{"-c,--config", "KEY=VALUE", "Change a setting; a duration or size may have a unit, as in 7d or 1GiB", true},
          {"--delete-config", "KEY", "Remove a setting, so that its default holds again", true}};
}

Result<std::vector<client::SettingChange>> setting_changes(const Arguments& args) {
  const Arguments::Pairs pairs = KLOG_TRY(setting_pairs(args, "--config"));
  std::vector<client::SettingChange> changes;
  for (const auto& [name, value] : pairs) changes.push_back({name, value});
  for (const std::string& names : args.all("--delete-config")) {
    for (const std::string_view name : split_list(names)) changes.push_back({std::string{name}});
  }
  for (const client::SettingChange& change : changes) {
    if (std::ranges::count(changes, change.name, &client::SettingChange::name) > 1) {
      return usage_error(fmt::format("{} is changed twice", quote(change.name)), "name each setting once");
    }
  }
  return changes;
}

}  // namespace klog::cmd
