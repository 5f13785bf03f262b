// SASL, between a connection's greeting and its first request.
#include <fmt/ranges.h>

#include "base/strings.h"
#include "client/channel.h"
#include "protocol/messages/sasl_authenticate.h"
#include "protocol/messages/sasl_handshake.h"

namespace klog::client {
namespace {

using protocol::SaslAuthenticateRequest, protocol::SaslAuthenticateResponse;
using protocol::SaslHandshakeRequest, protocol::SaslHandshakeResponse;

constexpr protocol::Version first_handshake_without_bare_tokens = 1;

std::string offered_by(const SaslHandshakeResponse& response) {
  return printable(fmt::format("{}", fmt::join(response.mechanisms, ", ")));
}

}  // namespace

void Channel::be_locked_out(ErrorCode code, std::string_view cause, std::string fix) {
  fail_all({code, fmt::format("{}: {}", address_, cause), std::move(fix)});
}

void Channel::ask_before_open(auto request, protocol::Version min_version, auto then) {
  using Response = typename decltype(request)::Response;
  auto on_answer = attempt_.guard([this, then = std::move(then)](const Result<Response>& answer) mutable {
    answer ? then(*answer) : close("it answers a SASL request with something else");
  });
  Call call{request.api, {min_version}, encoder(std::move(request)), decoder<Response>(std::move(on_answer))};
  const Result<protocol::Version> version = choose_version(call);
  if (!version)
    return be_locked_out(ErrorCode::illegal_sasl_state, "it has no SASL that klog speaks", "check security.protocol");
  send(std::move(call), *version);
}

// A listener that wants a login says so only by hanging up. But it names its mechanisms when it is offered none.
void Channel::ask_whether_login_is_needed() {
  if (!served_.contains(SaslHandshakeRequest::api.key)) return open();
  ask_before_open(SaslHandshakeRequest{}, 0, [this](const SaslHandshakeResponse& response) {
    if (response.error != ErrorCode::unsupported_sasl_mechanism) return open();
    be_locked_out(ErrorCode::sasl_authentication_failed,
                  fmt::format("it wants a SASL login, by {}", offered_by(response)),
                  fmt::format("set security.protocol to {}, with sasl.mechanism, sasl.username and sasl.password",
                              settings_.security.uses_tls() ? "SASL_SSL" : "SASL_PLAINTEXT"));
  });
}

void Channel::exchange_token(std::string token, Callback<std::string_view> then) {
  auto on_answer = [this, then = std::move(then)](const SaslAuthenticateResponse& response) mutable {
    if (response.error == ErrorCode::none) return then(response.auth_bytes.view());
    be_locked_out(ErrorCode::sasl_authentication_failed,
                  fmt::format("the login as {} failed: {}", quote(settings_.security.login.user),
                              printable(response.error_message.value_or(name_of(response.error)))),
                  "check the user, the password and sasl.mechanism");
  };
  ask_before_open(SaslAuthenticateRequest{Bytes{std::move(token)}}, 0, std::move(on_answer));
}

void Channel::log_in() {
  const Security& ours = settings_.security;
  const auto after_handshake = [this, &ours](const SaslHandshakeResponse& response) {
    if (response.error == ErrorCode::unsupported_sasl_mechanism) {
      return be_locked_out(response.error, fmt::format("it takes {}, and not {}", offered_by(response), ours.mechanism),
                           "change sasl.mechanism");
    }
    if (response.error != ErrorCode::none) {
      return be_locked_out(ErrorCode::illegal_sasl_state, "it takes no SASL login",
                           fmt::format("set security.protocol to {}", ours.uses_tls() ? "SSL" : "PLAINTEXT"));
    }
    const std::optional<security::ScramMechanism> mechanism = security::scram_named(ours.mechanism);
    if (!mechanism) return exchange_token(security::plain_token(ours.login), [this](std::string_view) { open(); });

    const auto scram = std::make_shared<security::ScramClient>(*mechanism, ours.login, security::fresh_sasl_nonce());
    exchange_token(scram->opening(), [this, scram](std::string_view challenge) {
      const Result<std::string> proof = scram->prove(challenge);
      if (!proof) return be_locked_out(proof.error().code, proof.error().cause, {});
      exchange_token(*proof, [this, scram](std::string_view closing) {
        const Status genuine = scram->check_closing(closing);
        genuine ? open() : be_locked_out(genuine.error().code, genuine.error().cause, {});
      });
    });
  };
  ask_before_open(SaslHandshakeRequest{ours.mechanism}, first_handshake_without_bare_tokens, after_handshake);
}

}  // namespace klog::client
