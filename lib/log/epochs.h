#pragma once

#include <optional>
#include <vector>

#include "log/types.h"

namespace klog::log {

// Where each leader epoch of a log starts. Both epochs and offsets rise.
class Epochs {
 public:
  struct Start {
    Epoch epoch{};
    Offset offset{};

    bool operator==(const Start&) const = default;
    static void fields(auto& self, auto& visit) {
      visit("epoch", self.epoch);
      visit("offset", self.offset);
    }
  };

  Epochs() = default;
  explicit Epochs(std::vector<Start> starts) : starts_{std::move(starts)} {}

  // An epoch that has no batch yet starts at the end of the log. Any batch or truncation supersedes it.
  void begin(Epoch epoch);
  void add_batch(Epoch epoch, Offset base_offset) {
    begun_.reset();
    if (last() != epoch) starts_.push_back({epoch, base_offset});
  }
  void truncate_to(Offset end);

  // Of the last batch.
  std::optional<Epoch> last() const { return starts_.empty() ? std::nullopt : std::optional{starts_.back().epoch}; }
  std::optional<Epoch> at(Offset offset, Offset log_end) const;
  EpochEnd end_of(Epoch epoch, Offset log_end) const;
  std::vector<Start> below(Offset end) const;

 private:
  std::vector<Start> starts_;
  std::optional<Epoch> begun_;
};

}  // namespace klog::log
