// The pages of man/, from the command table: klog(1), and one for each command under it with all its subcommands.
#pragma once

#include "cmd/command.h"

namespace klog::cmd {

// `klog __man` prints the names of the pages, and `klog __man NAME` one of them, in roff.
Result<int> print_man_page(const Command& root, const std::vector<std::string>& words);

}  // namespace klog::cmd
