#pragma once

#include <optional>
#include <span>
#include <string>

#include "broker/broker.h"
#include "security/sasl.h"

namespace klog::broker {

// One connection's way through SASL. Its owner drops it after a failure.
// Threads: the loop only.
class Login {
 public:
  struct Round {
    std::string token;                // For the client.
    std::optional<std::string> user;  // In the last.
  };

  // Both must outlive it.
  Login(Broker& broker, const std::vector<std::string>& mechanisms)
      : broker_{broker}, mechanisms_{mechanisms}, delay_{broker.runtime().clock} {}

  const std::vector<std::string>& mechanisms() const { return mechanisms_; }
  // With `bare`, tokens come as frames of their own.
  Status choose(const std::string& mechanism, bool bare);
  bool awaits_bare_token() const { return bare_; }

  // `done` may run inside the call, and may destroy this. A failure comes late, and has the same words whether the user
  // or the password is wrong.
  void take(std::string_view token, Callback<Result<Round>> done);
  // For the log. Both are empty until the client has named them.
  const std::string& mechanism() const { return mechanism_; }
  const std::string& claimed_user() const { return user_; }

 private:
  void take_plain(std::string_view token, Callback<Result<Round>> done);
  Result<Round> take_scram(std::string_view token);
  void conclude(Result<Round> round, Callback<Result<Round>> done);

  Broker& broker_;
  const std::vector<std::string>& mechanisms_;
  std::string mechanism_, user_;
  bool bare_ = false;
  std::optional<security::ScramServer> scram_;
  Timer delay_;
  Lifetime lifetime_;
};

}  // namespace klog::broker
