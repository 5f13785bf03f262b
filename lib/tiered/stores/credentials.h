#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/result.h"
#include "tiered/stores/environment.h"

namespace klog::tiered::stores {

// No part has a control character.
struct Credentials {
  std::string key_id, secret, token;

  bool operator==(const Credentials&) const = default;
};

// One profile of a shared credentials file. Errors repeat nothing of the text.
Result<Credentials> parse_credentials(std::string_view text, std::string_view profile);

// The AWS_* variables, or else the shared credentials file.
// Threads: any.
class CredentialSource {
 public:
  static Result<std::unique_ptr<CredentialSource>> find(const Environment& environment);

  // Reads the file every time, which costs nothing beside a request. While it is missing or half written, the last good
  // credentials stand.
  Credentials current();
  // Where they come from, in words.
  std::string origin() const;

 private:
  Result<Credentials> read_profile() const;

  std::string path_, profile_;  // Empty for the variables.
  std::mutex mutex_;
  Credentials last_good_;
};

}  // namespace klog::tiered::stores
