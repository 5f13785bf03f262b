// Flags that give settings of topics or brokers.
#pragma once

#include "client/setting_changes.h"
#include "cmd/command.h"

namespace klog::cmd {

// The pairs of such a flag, with "7d" and "1GiB" turned into numbers.
Result<Arguments::Pairs> setting_pairs(const Arguments& args, std::string_view flag);

// -c and --delete-config.
std::vector<Flag> setting_change_flags();
Result<std::vector<client::SettingChange>> setting_changes(const Arguments& args);

}  // namespace klog::cmd
