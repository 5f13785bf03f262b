#pragma once

#include <optional>
#include <string>

#include "group/pattern.h"
#include "group/turn.h"

namespace klog::group {

// The topics that a pattern matches. A pass over a cluster's names is spread over as many turns as it needs.
class TopicSearch {
 public:
  // What one turn may spend on all of a group's patterns, give or take one name: about a millisecond.
  static constexpr std::size_t steps_a_turn = 200'000;

  explicit TopicSearch(Pattern pattern) : pattern_{std::move(pattern)} {}

  // Goes on until `work` reaches the limit. True if that finished a pass.
  bool advance(const Turn& turn, std::size_t& work);

  bool is_current(const Turn& turn) const { return found_version_ == turn.topics_version; }
  // As of the last whole pass, if there has been one.
  const std::optional<Names>& found() const { return found_; }

 private:
  struct Pass {
    std::uint64_t version = 0;
    std::string last_name;
    Names found;
  };

  Pattern pattern_;
  std::optional<Names> found_;
  std::optional<std::uint64_t> found_version_;
  std::optional<Pass> pass_;
};

}  // namespace klog::group
