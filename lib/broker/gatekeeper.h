#pragma once

#include <map>
#include <string>

#include "config/broker_config.h"
#include "controller/control_plane.h"
#include "runtime/runtime.h"
#include "security/principal_rules.h"

namespace klog::broker {

// What a broker knows of who may come in, and its account of those who were turned away.
// Threads: the loop only.
class Gatekeeper {
 public:
  static Result<Gatekeeper> make(Runtime runtime, const config::BrokerConfig& config);

  // For a user that does not exist it makes one up that no password fits, so that a login shows no difference. Its salt
  // follows from the cluster's id, which no stranger is told, so that it is as steady as a real one.
  security::Credential credential_of(const controller::ControlPlane& control, const std::string& user,
                                     std::optional<security::ScramMechanism> mechanism) const;
  // Of a client on that listener, by the subject of its certificate, if it showed one.
  Result<std::string> principal_of(const std::string& listener, const std::string& subject) const;

  bool has_static_user(std::string_view name) const { return static_users_.contains(name); }

  void note_failed_login() { ++failed_logins_; }
  void note_denial(const std::string& words);
  // Warns, once, if the cluster has ACLs and this broker is not set to enforce them.
  void notice(const metadata::Image& image);
  std::int64_t failed_logins() const { return failed_logins_; }
  std::int64_t denials() const { return denials_; }

 private:
  explicit Gatekeeper(Runtime runtime) : runtime_{runtime} {}

  Runtime runtime_;
  bool has_yet_to_warn_of_acls_ = false;
  security::Users static_users_;
  std::map<std::string, security::PrincipalRules> rules_;  // By listener.
  std::int64_t failed_logins_ = 0, denials_ = 0;
  std::set<std::string> logged_denials_;
  Instant logged_since_;
};

}  // namespace klog::broker
