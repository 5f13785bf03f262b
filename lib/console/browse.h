#pragma once

#include <string>
#include <vector>

#include "tools/read_plan.h"

namespace klog::console {

struct Browse {
  std::vector<tools::Stretch> stretches;
  std::optional<std::string> key;
  std::string text;  // In the key or the value.
  std::size_t limit = 0;
  bool newest = false;  // Gives the last that fit, and passes over the others. Otherwise it gives the first.
};

struct Browsed {
  std::vector<std::string> records;  // As `klog consume --json` prints them, by time.
  std::vector<tools::Stretch> rest;  // What is left of each stretch.
  std::vector<std::string> warnings;
};

// One page of records. It stops after about a second and a few megabytes, however few it has found.
Browsed browse(client::LoopThread& thread, const client::Settings& settings, const Browse& wanted);

}  // namespace klog::console
