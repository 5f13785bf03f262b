#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "record/record.h"

namespace klog::tools {

// A POSIX extended regular expression over bytes, as `grep -E` takes, with \d and \D added.
// std::regex would overflow the stack on a long record.
class Pattern {
 public:
  static Result<Pattern> compile(std::string_view expression);
  // Such a character would count as its bytes, each by itself.
  static bool brackets_non_ascii(std::string_view expression);

  bool occurs_in(std::string_view bytes) const;
  bool matches_all_of(std::string_view bytes) const;

 private:
  struct Compiled;

  // The leftmost and longest match.
  std::optional<std::string_view> find(std::string_view bytes) const;

  std::string literal_;  // Searched for directly where there is no `compiled_`, which is many times faster.
  std::shared_ptr<Compiled> compiled_;
};

// A record passes if it meets every condition that is set.
struct RecordFilter {
  std::optional<std::string> key;
  std::vector<std::pair<std::string, std::string>> headers;
  std::optional<Pattern> value;

  bool passes(const record::Record& record) const;
};

}  // namespace klog::tools
