#pragma once

#include <string>
#include <string_view>

#include "cmd/command.h"

namespace klog::cmd {

// What `--help` prints for the command that is run as `path`.
std::string help_text(const Command& command, std::string_view path);

}  // namespace klog::cmd
