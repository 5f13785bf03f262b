#include "broker/login.h"

#include <algorithm>

#include "base/strings.h"

namespace klog::broker {

Status Login::choose(const std::string& mechanism, bool bare) {
  if (!mechanism_.empty()) return fail(ErrorCode::illegal_sasl_state, "it chose a SASL mechanism twice");
  if (std::ranges::count(mechanisms_, mechanism) == 0) {
    return fail(ErrorCode::unsupported_sasl_mechanism,
                fmt::format("it asked for the SASL mechanism {}, which is not enabled", quote(mechanism)));
  }
  mechanism_ = mechanism;
  bare_ = bare;
  return {};
}

void Login::take(std::string_view token, Callback<Result<Round>> done) {
  if (mechanism_.empty()) return done(fail(ErrorCode::illegal_sasl_state, "no SASL mechanism has been chosen"));
  if (mechanism_ == security::plain_mechanism) return take_plain(token, std::move(done));
  conclude(take_scram(token), std::move(done));
}

void Login::take_plain(std::string_view token, Callback<Result<Round>> done) {
  const Result<security::Login> login = security::parse_plain_token(token);
  if (!login) return conclude(fail(login.error()), std::move(done));
  user_ = login->user;
  const security::Credential credential = broker_.gatekeeper().credential_of(broker_.control(), user_, std::nullopt);
  broker_.runtime().workers.run(
      Workers::Lane::login,
      [credential, password = login->password, wanted = lifetime_.watch()] {
        return !wanted.expired() && credential.accepts(password);
      },
      lifetime_.guard([this, done = std::move(done)](bool fits) mutable {
        if (fits) return conclude(Round{.user = user_}, std::move(done));
        conclude(fail(ErrorCode::sasl_authentication_failed, std::string{security::wrong_login}), std::move(done));
      }));
}

Result<Login::Round> Login::take_scram(std::string_view token) {
  if (scram_) {
    std::string closing = KLOG_TRY(scram_->check_proof(token));
    return Round{std::move(closing), user_};
  }
  scram_ = KLOG_TRY(security::ScramServer::open(token));
  user_ = scram_->user();
  return Round{
      scram_->challenge(broker_.gatekeeper().credential_of(broker_.control(), user_, security::scram_named(mechanism_)),
                        security::fresh_sasl_nonce())};
}

void Login::conclude(Result<Round> round, Callback<Result<Round>> done) {
  if (round) return done(std::move(round));
  broker_.gatekeeper().note_failed_login();
  delay_.after(broker_.config().failed_login_delay,
               [round = std::move(round), done = std::move(done)]() mutable { done(std::move(round)); });
}

}  // namespace klog::broker
