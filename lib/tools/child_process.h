#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace klog::tools {

struct ChildProcess {
  std::vector<std::string> words;                     // The first is looked for in PATH.
  std::optional<std::vector<std::string>> variables;  // Ours, unless given.
  std::string_view input;
  std::optional<std::size_t> output_limit;  // If set, its stdout is gathered, and more is an error. Else it is ours.
};

// Runs it to its end, on our stderr, and gives what was gathered. Any exit status but 0 is an error, and an error's
// cause completes "the command ...".
// Threads: any number at once.
Result<std::string> run_child(ChildProcess child);

}  // namespace klog::tools
