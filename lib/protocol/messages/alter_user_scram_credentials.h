// Sets and removes credentials. The client salts and hashes the password.
#pragma once

#include "base/bytes.h"
#include "protocol/messages/common.h"

namespace klog::protocol {

struct AlterUserScramCredentialsResponse;

struct AlterUserScramCredentialsRequest {
  static constexpr Api api{
      .name = "AlterUserScramCredentials", .key = 51, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = AlterUserScramCredentialsResponse;

  struct Deletion {
    std::string name;
    ScramMechanism mechanism{};

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("mechanism", self.mechanism);
    }
  };

  struct Upsertion {
    std::string name;
    ScramMechanism mechanism{};
    std::int32_t iterations = 0;
    Bytes salt;
    Bytes salted_password;

    static void fields(auto& self, auto& visit) {
      visit("name", self.name);
      visit("mechanism", self.mechanism);
      visit("iterations", self.iterations);
      visit("salt", self.salt);
      visit("salted_password", self.salted_password);
    }
  };

  std::vector<Deletion> deletions;
  std::vector<Upsertion> upsertions;

  static void fields(auto& self, auto& visit) {
    visit("deletions", self.deletions);
    visit("upsertions", self.upsertions);
  }
};

struct AlterUserScramCredentialsResponse {
  static constexpr Api api = AlterUserScramCredentialsRequest::api;

  struct Outcome {
    std::string user;
    ErrorCode error{};
    std::optional<std::string> error_message;

    static void fields(auto& self, auto& visit) {
      visit("user", self.user);
      visit("error", self.error);
      visit("error_message", self.error_message);
    }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<Outcome> results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("results", self.results);
  }
};

}  // namespace klog::protocol
