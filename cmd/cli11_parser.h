// The one place where CLI11, which is slow to compile, is used.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace klog::cmd {

struct FlagUse {
  std::string names;  // "-k,--key"
  bool takes_value = false;
  std::vector<std::string> values;  // One for each use.
};

// Fills in the values of `flags`. Gives back all other words in their order: positionals, unknown flags and `--`.
Result<std::vector<std::string>> take_flags(std::vector<FlagUse>& flags, std::vector<std::string> words);

}  // namespace klog::cmd
