// From the words of a command line to a command and its arguments.
#pragma once

#include <string>
#include <vector>

#include "cmd/command.h"

namespace klog::cmd {

struct Selection {
  const Command* command = nullptr;
  std::string path;                // "klog topics create"
  std::vector<std::string> words;  // What is left once the names of commands are taken out.
  bool wants_help = false;         // Then `command` may be one that only has subcommands.
};

// Follows the names in `words` down from `root`, which must outlive the result.
Result<Selection> select_command(const Command& root, std::vector<std::string> words);

Result<Arguments> parse_arguments(const Selection& selection);

}  // namespace klog::cmd
