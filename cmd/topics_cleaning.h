// `klog topics trim` and `klog topics compact`.
#pragma once

#include "cmd/command.h"

namespace klog::cmd {

Command topics_trim_command();
Command topics_compact_command();

}  // namespace klog::cmd
