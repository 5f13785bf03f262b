#pragma once

#include "cmd/command.h"

namespace klog::cmd {

Command topics_apply_command();

}  // namespace klog::cmd
