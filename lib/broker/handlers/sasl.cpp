// SaslHandshake and SaslAuthenticate, and the bare tokens that follow version 0 of the first.
#include "base/strings.h"
#include "broker/handlers.h"
#include "broker/login.h"

namespace klog::broker {
namespace {

std::string failure_words(const Caller& caller, const Error& error) {
  const Login& login = *caller.login;
  return fmt::format("its {} login as {} failed: {}", login.mechanism().empty() ? "SASL" : login.mechanism(),
                     quote(login.claimed_user()), error);
}

void admit_if_done(Caller& caller, const Login::Round& round, net::Responder& responder) {
  if (!round.user) return;
  caller.principal = "User:" + *round.user;
  caller.login.reset();
  responder.admit();
}

}  // namespace

void handle(Broker& /*broker*/, const SaslHandshakeRequest& request, Reply<SaslHandshakeResponse> reply) {
  Login* const login = reply.caller().login.get();
  if (login == nullptr) return reply.send({.error = ErrorCode::illegal_sasl_state});
  const Status chosen = login->choose(request.mechanism, reply.version() == 0);
  if (chosen) return reply.send({.mechanisms = login->mechanisms()});
  reply.send_last({chosen.error().code, login->mechanisms()}, chosen.error().cause);
}

void handle(Broker& /*broker*/, const SaslAuthenticateRequest& request, Reply<SaslAuthenticateResponse> reply) {
  Login* const login = reply.caller().login.get();
  if (login == nullptr) return reply.send({ErrorCode::illegal_sasl_state, "this connection has no login to make"});
  login->take(request.auth_bytes.view(), [reply = std::move(reply)](const Result<Login::Round>& round) mutable {
    if (!round)
      return reply.send_last({round.error().code, round.error().cause}, failure_words(reply.caller(), round.error()));
    admit_if_done(reply.caller(), *round, reply.responder());
    reply.send({.auth_bytes = Bytes{round->token}});
  });
}

void handle_bare_token(const std::shared_ptr<Caller>& caller, const Bytes& token, net::Responder responder) {
  caller->login->take(token.view(),
                      [caller, responder = std::move(responder)](const Result<Login::Round>& round) mutable {
                        if (!round) return responder.close(failure_words(*caller, round.error()));
                        admit_if_done(*caller, *round, responder);
                        responder.send_frame(Payload{Bytes{round->token}});
                      });
}

}  // namespace klog::broker
