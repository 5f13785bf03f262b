// A password as it is stored: salted and hashed, by the rules of SCRAM (RFC 5802).
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/crypto.h"
#include "base/result.h"
#include "protocol/messages/common.h"

namespace klog::security {

using protocol::ScramMechanism;

inline constexpr std::array scram_mechanisms{ScramMechanism::sha256, ScramMechanism::sha512};
// Kafka's bounds.
inline constexpr std::int32_t min_iterations = 4096, max_iterations = 16384;
inline constexpr std::size_t salt_size = 24, max_user_name = 1000;

// "SCRAM-SHA-256"
std::string_view name_of(ScramMechanism mechanism);
std::optional<ScramMechanism> scram_named(std::string_view name);
constexpr Hash hash_of(ScramMechanism mechanism) {
  return mechanism == ScramMechanism::sha256 ? Hash::sha256 : Hash::sha512;
}

// All that a client needs to log in, so it is as secret as the password. It is what a client sends to set one.
struct SaltedPassword {
  // With a new salt. It takes milliseconds.
  static SaltedPassword of(std::string_view password, ScramMechanism mechanism,
                           std::int32_t iterations = min_iterations);

  std::string client_key() const { return hmac(hash_of(mechanism), bytes, "Client Key"); }
  std::string server_key() const { return hmac(hash_of(mechanism), bytes, "Server Key"); }

  ScramMechanism mechanism{};
  std::int32_t iterations = 0;
  std::string salt, bytes;
};

// Enough to check a login, and not to make one.
struct Credential {
  static Credential of(const SaltedPassword& password);

  // For PLAIN. It takes milliseconds.
  bool accepts(std::string_view password) const;
  // Fails with `unacceptable_credential` or `unsupported_sasl_mechanism`.
  Status check() const;

  ScramMechanism mechanism{};
  std::int32_t iterations = 0;
  std::string salt, stored_key, server_key;

  bool operator==(const Credential&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("mechanism", self.mechanism);
    visit("iterations", self.iterations);
    visit("salt", self.salt);
    visit("stored_key", self.stored_key);
    visit("server_key", self.server_key);
  }
};

using Users = std::map<std::string, std::map<ScramMechanism, Credential>, std::less<>>;

// Fails with `unacceptable_credential`.
Status check_user_name(std::string_view name);

// Users as a setting holds them: NAME:MECHANISM$ITERATIONS:SALT$STORED_KEY:SERVER_KEY, with commas between. What
// follows the name is RFC 5803's form. An error shows no key.
std::string format_users(const Users& users);
Result<Users> parse_users(std::string_view text);
// With every mechanism.
Users::mapped_type credentials_for(std::string_view password);

}  // namespace klog::security
