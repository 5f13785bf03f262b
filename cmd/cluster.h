// The verbs of `klog cluster`, each in the file of its name.
#pragma once

#include "client/setting_changes.h"
#include "cmd/command.h"

namespace klog::cmd {

Command cluster_config_command();

// -c and --delete-config, which `topics alter` has too.
std::vector<Flag> setting_change_flags();
Result<std::vector<client::SettingChange>> setting_changes(const Arguments& args);

}  // namespace klog::cmd
