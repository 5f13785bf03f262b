#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace klog::security {

// ssl.principal.mapping.rules: how the subject of a client's certificate becomes the name of a user.
class PrincipalRules {
 public:
  // A list of RULE:PATTERN/REPLACEMENT/ with an optional L or U for the letter case, and DEFAULT, which keeps the
  // subject.
  static Result<PrincipalRules> parse(std::string_view text);

  // By the first rule that matches all of it.
  std::optional<std::string> user_of(const std::string& subject) const;

 private:
  struct Rule;
  std::vector<std::shared_ptr<const Rule>> rules_;
};

}  // namespace klog::security
