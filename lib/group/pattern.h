#pragma once

#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace klog::group {

// A regular expression in RE2's syntax, for topic names, which are ASCII. It comes from a client, so nothing here
// backtracks: a match takes at most one visit to each step for each character.
class Pattern {
 public:
  static constexpr std::size_t max_steps = 10'000;

  struct Step {
    enum class Kind : std::uint8_t { take, fork, jump, at_start, at_end, at_boundary, off_boundary };
    Kind kind = Kind::take;
    std::int32_t distance = 0;  // To where a fork or a jump leads. A fork also goes straight on.
    std::bitset<128> characters;
  };

  // Fails with `invalid_regular_expression`.
  static Result<Pattern> compile(std::string_view text);

  // Whether it matches the whole name. Adds the steps that this took to `work`.
  bool matches(std::string_view name, std::size_t& work) const;

 private:
  explicit Pattern(std::vector<Step> steps) : steps_{std::move(steps)} {}

  std::vector<Step> steps_;  // To run off the end is to match.
};

}  // namespace klog::group
