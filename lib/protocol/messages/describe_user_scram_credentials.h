// Which users there are, and by which mechanisms each can log in.
#pragma once

#include "protocol/messages/common.h"

namespace klog::protocol {

struct DescribeUserScramCredentialsResponse;

struct DescribeUserScramCredentialsRequest {
  static constexpr Api api{
      .name = "DescribeUserScramCredentials", .key = 50, .min_version = 0, .max_version = 0, .flexible_since = 0};
  using Response = DescribeUserScramCredentialsResponse;

  struct User {
    std::string name;

    static void fields(auto& self, auto& visit) { visit("name", self.name); }
  };

  std::optional<std::vector<User>> users;  // Null or empty means all.

  static void fields(auto& self, auto& visit) { visit("users", self.users); }
};

struct DescribeUserScramCredentialsResponse {
  static constexpr Api api = DescribeUserScramCredentialsRequest::api;

  struct Credential {
    ScramMechanism mechanism{};
    std::int32_t iterations = 0;

    static void fields(auto& self, auto& visit) {
      visit("mechanism", self.mechanism);
      visit("iterations", self.iterations);
    }
  };

  struct User {
    std::string user;
    ErrorCode error{};
    std::optional<std::string> error_message;
    std::vector<Credential> credential_infos;

    static void fields(auto& self, auto& visit) {
      visit("user", self.user);
      visit("error", self.error);
      visit("error_message", self.error_message);
      visit("credential_infos", self.credential_infos);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error{};
  std::optional<std::string> error_message;
  std::vector<User> results;

  static void fields(auto& self, auto& visit) {
    visit("throttle_time_ms", self.throttle_time_ms);
    visit("error", self.error);
    visit("error_message", self.error_message);
    visit("results", self.results);
  }
};

}  // namespace klog::protocol
