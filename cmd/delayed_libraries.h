// OpenSSL and cpp-httplib are loaded when one of their functions is first called. Loaded at the start, they would
// double that of every command, and add half to a dev cluster's memory. If one is missing then, the process exits.
// This is so only where delayed_stubs.S is built in; elsewhere they are linked as usual.
// Threads: any.
#pragma once

#include "base/result.h"

namespace klog::cmd {

// For a process that must not find out later that one is missing.
Status load_delayed_libraries();

}  // namespace klog::cmd
