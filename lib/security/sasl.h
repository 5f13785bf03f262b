// Both ends of PLAIN (RFC 4616) and of SCRAM (RFC 5802), with no I/O. As in Kafka, there is no channel binding, and
// passwords are taken as the bytes that they are. Every failure is `sasl_authentication_failed`.
#pragma once

#include <string>
#include <string_view>

#include "security/credential.h"

namespace klog::security {

inline constexpr std::string_view plain_mechanism = "PLAIN";
inline constexpr std::string_view wrong_login = "the user name or the password is wrong";

struct Login {
  std::string user, password;
};

std::string plain_token(const Login& login);
Result<Login> parse_plain_token(std::string_view token);

// The calls come in this order.
class ScramClient {
 public:
  ScramClient(ScramMechanism mechanism, Login login, std::string nonce);

  std::string opening() const { return "n,," + opening_; }
  // It takes milliseconds.
  Result<std::string> prove(std::string_view challenge);
  // Whether the server knew the credential too.
  Status check_closing(std::string_view closing) const;

 private:
  ScramMechanism mechanism_;
  std::string password_, nonce_, opening_, expected_signature_;
};

// And so do these.
class ScramServer {
 public:
  static Result<ScramServer> open(std::string_view opening);

  const std::string& user() const { return user_; }
  std::string challenge(Credential credential, std::string_view nonce);
  // Gives the closing message.
  Result<std::string> check_proof(std::string_view message) const;

 private:
  std::string header_, user_, nonce_, transcript_;
  Credential credential_;
};

std::string fresh_sasl_nonce();

}  // namespace klog::security
