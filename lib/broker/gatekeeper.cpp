#include "broker/gatekeeper.h"

#include "base/strings.h"

namespace klog::broker {

Result<Gatekeeper> Gatekeeper::make(Runtime runtime, const config::BrokerConfig& config) {
  Gatekeeper gatekeeper{runtime};
  Result<security::Users> users = security::parse_users(config.text_of("sasl.static.users"));
  if (!users) return fail(users.error().code, "sasl.static.users: " + users.error().cause, users.error().fix);
  gatekeeper.static_users_ = *std::move(users);
  gatekeeper.has_yet_to_warn_of_acls_ = !config.has_authorizer;
  for (const config::ClientListener& listener : config.listeners) {
    if (!listener.security.tls) continue;
    security::PrincipalRules rules = KLOG_TRY(security::PrincipalRules::parse(listener.security.principal_rules));
    gatekeeper.rules_.emplace(listener.name, std::move(rules));
  }
  return gatekeeper;
}

security::Credential Gatekeeper::credential_of(const controller::ControlPlane& control, const std::string& user,
                                               std::optional<security::ScramMechanism> mechanism) const {
  const security::Users& users = control.image().users().contains(user) ? control.image().users() : static_users_;
  if (const auto known = users.find(user); known != users.end()) {
    const auto found = mechanism ? known->second.find(*mechanism) : known->second.begin();
    if (found != known->second.end()) return found->second;
  }
  const security::ScramMechanism chosen = mechanism.value_or(security::ScramMechanism::sha256);
  const Hash hash = security::hash_of(chosen);
  return {chosen, security::min_iterations,
          hmac(hash, control.cluster_id().to_string(), user).substr(0, security::salt_size),
          secret_bytes(size_of(hash)), secret_bytes(size_of(hash))};
}

Result<std::string> Gatekeeper::principal_of(const std::string& listener, const std::string& subject) const {
  if (subject.empty()) return std::string{security::anonymous_principal};
  if (const std::optional<std::string> user = rules_.at(listener).user_of(subject)) return "User:" + printable(*user);
  return fail(ErrorCode::tls_failed,
              fmt::format("no rule in ssl.principal.mapping.rules fits its certificate, {}", quote(subject)));
}

void Gatekeeper::notice(const metadata::Image& image) {
  if (image.acls().all().empty() || !std::exchange(has_yet_to_warn_of_acls_, false)) return;
  runtime_.logger.warn(
      "the cluster has ACLs, and this broker lets every client do everything; set authorizer.class.name");
}

// A client that is refused tends to ask again at once.
void Gatekeeper::note_denial(const std::string& words) {
  constexpr std::size_t most_in_a_minute = 100;
  ++denials_;
  if (const Instant now = runtime_.clock.now(); now - logged_since_ >= 1min) {
    logged_since_ = now;
    logged_denials_.clear();
  }
  if (logged_denials_.size() < most_in_a_minute && logged_denials_.insert(words).second)
    runtime_.logger.info("{}", words);
}

}  // namespace klog::broker
