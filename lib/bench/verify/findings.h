// The ways in which a cluster can break its word.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace klog::bench {

enum class Anomaly : std::uint8_t {
  lost,             // Acknowledged, committed or consumed, and missing from the last read.
  duplicated,       // At more than one offset.
  reordered,        // Behind a record that its producer sent later.
  aborted_visible,  // Read, though its transaction did not commit.
  refused_visible,  // Read, though its producer was told that it was not written.
  torn,             // A transaction of which only a part took effect.
  changed,          // An offset that held one record, and later another or none.
  skipped,          // In the log, but the group went past it.
  corrupt,          // Not as it was sent, or not where, or in a damaged batch.
  crashed,          // A broker that ended by itself.
};

// By the number of the anomaly.
inline constexpr std::array<std::string_view, 10> anomaly_names{
    "lost", "duplicated", "reordered", "aborted_visible", "refused_visible",
    "torn", "changed",    "skipped",   "corrupt",         "crashed"};

// Counts every case, and keeps the words for the first few of each kind.
class Findings {
 public:
  static constexpr std::size_t max_examples = 5;

  struct Kind {
    std::string_view name;
    std::uint64_t count = 0;
    std::vector<std::string> examples;
  };

  Findings() {
    for (const std::string_view name : anomaly_names) kinds_.push_back({.name = name});
  }

  void add(Anomaly anomaly, std::invocable auto describe) {
    Kind& kind = kinds_[std::to_underlying(anomaly)];
    if (++kind.count <= max_examples) kind.examples.push_back(describe());
    any_ = true;
  }

  bool any() const { return any_; }
  const Kind& of(Anomaly anomaly) const { return kinds_[std::to_underlying(anomaly)]; }
  const std::vector<Kind>& kinds() const { return kinds_; }

 private:
  std::vector<Kind> kinds_;
  bool any_ = false;
};

}  // namespace klog::bench
