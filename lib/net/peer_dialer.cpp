#include "net/peer_dialer.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/strings.h"
#include "net/certificates.h"

namespace klog::net {
namespace {

constexpr Duration shortest_backoff = 2ms;
constexpr Duration longest_backoff = 250ms;
// A peer that accepts us and hangs up, again and again, must not have us spinning.
constexpr Duration short_life = 1s;
constexpr int max_short_lives = 5;
// Nodes start and restart at their own pace, so a brief absence is not worth a line in the log.
constexpr Duration notable_absence = 5s;

}  // namespace

Dialer::Dialer(Runtime runtime, const Identity& self, Target target, Handlers handlers)
    : runtime_{runtime},
      self_{self},
      target_{std::move(target)},
      handlers_{std::move(handlers)},
      since_{runtime.clock.now()},
      timer_{runtime.clock} {
  dial_after({});
}

void Dialer::send(Payload message) {
  if (up_) link_->send(std::move(message));
}

void Dialer::retry_now() {
  if (waiting_ && short_lives_ <= max_short_lives) dial_after({});
}

void Dialer::redial() {
  if (up_) since_ = runtime_.clock.now();
  dial_after({});
}

// Ends the link or the attempt, if there is one.
void Dialer::dial_after(Duration delay) {
  attempt_.cancel();
  link_.reset();
  up_ = false;
  waiting_ = true;
  timer_.after(delay, [this] { dial(); });
}

Duration Dialer::backoff() const {
  return std::clamp((runtime_.clock.now() - since_) / 8, shortest_backoff, longest_backoff);
}

void Dialer::dial() {
  waiting_ = false;
  timer_.after(handshake_timeout, [this] {
    fail_attempt({ErrorCode::request_timed_out, fmt::format("no answer in {} ms", to_millis(handshake_timeout))});
  });
  runtime_.network.connect(target_.address, attempt_.guard(std::bind_front(&Dialer::greet, this)));
}

void Dialer::greet(Result<std::unique_ptr<Connection>> connection) {
  if (!connection) return fail_attempt(connection.error());
  const PeerCredentials& credentials = self_.credentials;
  // A node reaches itself by whatever address it has bound.
  const std::string host = target_.node == self_.node ? "" : target_.address.host;
  if (credentials.as_dialer) (*connection)->secure(credentials.as_dialer->current(), host);
  // A close now proves nothing: a dying process may still accept, and so may one that is out of descriptors.
  const auto on_close = [this](const Error& error) {
    if (error.code == ErrorCode::tls_failed) return be_refused(error);
    fail_attempt({error.code, "the connection closed during the handshake",
                  error.fix.empty() ? "check that this is the node's peer port" : error.fix});
  };
  link_.reset(new Link{*std::move(connection),
                       {.on_message = std::bind_front(&Dialer::hear_answer, this), .on_close = on_close}});
  hello_ = {.service = target_.service, .dialer = self_, .expected_node = target_.node};
  if (!credentials.secrets.empty()) hello_.nonce = fresh_nonce();
  challenge_.clear();
  link_->send(encode(hello_));
}

bool Dialer::authenticate(const Answer& answer) {
  if (self_.credentials.secrets.empty()) return true;
  const std::string& secret = self_.credentials.secrets.front();
  if (challenge_.empty() && !answer.challenge.empty()) {
    challenge_ = answer.challenge;
    hello_.proof = dialers_proof(secret, hello_, challenge_);
    link_->send(encode(hello_));
    return false;
  }
  if (!challenge_.empty() && same_secret(answer.proof, servers_proof(secret, hello_, challenge_))) return true;
  be_refused({ErrorCode::cluster_authorization_failed, "it does not share this node's secret",
              "give every node the same peer.secret.file"});
  return false;
}

void Dialer::hear_answer(const Bytes& frame) {
  const Result<Answer> answer = decode_answer(frame);
  if (!answer) return be_refused(answer.error());
  if (!authenticate(*answer)) return;
  const Uuid incarnation = answer->server.incarnation;  // A server does not tell a stranger.
  if (last_peer_ && incarnation && last_peer_->incarnation != incarnation && !report_crash()) return;

  if (const std::optional<Error>& refusal = answer->refusal) {
    const Error error{refusal->code, printable(refusal->cause), printable(refusal->fix)};
    return error.code == ErrorCode::broker_not_available ? fail_attempt(error) : be_refused(error);
  }
  // We may have learnt our cluster since the Hello left.
  const Hello terms{.oldest_version = answer->version,
                    .newest_version = answer->version,
                    .dialer = self_,
                    .expected_node = target_.node};
  const Result<PeerVersion> version = agree(terms, answer->server);
  if (!version) return be_refused(version.error());
  come_up(answer->server, *version);
}

void Dialer::come_up(const Identity& peer, PeerVersion version) {
  timer_.cancel();
  up_ = true;
  since_ = runtime_.clock.now();
  last_peer_ = peer;
  link_->establish(peer, version);
  link_->start({.on_message =
                    [this](Bytes message) {
                      if (handlers_.on_message) handlers_.on_message(std::move(message));
                    },
                .on_close = std::bind_front(&Dialer::go_down, this),
                .on_drained =
                    [this] {
                      if (handlers_.on_drained) handlers_.on_drained();
                    }});
  if (!std::exchange(complaints_, {}).empty()) {
    runtime_.logger.info("reached node {} at {} for {}", target_.node, target_.address, name_of(target_.service));
  }
  if (handlers_.on_up) handlers_.on_up();
}

// Takes a copy, since the connection may own the original.
void Dialer::go_down(Error reason) {
  const Instant now = runtime_.clock.now();
  short_lives_ = now - std::exchange(since_, now) < short_life ? short_lives_ + 1 : 0;
  dial_after(short_lives_ > max_short_lives ? longest_backoff : Duration{});
  if (handlers_.on_down) handlers_.on_down(reason);
}

void Dialer::fail_attempt(const Error& error) {
  if (runtime_.clock.now() - since_ >= notable_absence) complain(error);
  dial_after(backoff());
  if (last_peer_ && error.code == ErrorCode::connection_refused) report_crash();
}

void Dialer::be_refused(const Error& error) {
  complain(error);
  dial_after(longest_backoff);
  if (handlers_.on_refused) handlers_.on_refused(error);
}

// False if the handler destroyed the dialer or made it start over.
bool Dialer::report_crash() {
  const Identity crashed = *std::exchange(last_peer_, std::nullopt);
  short_lives_ = 0;
  const auto attempt = attempt_.watch();
  if (handlers_.on_crashed) handlers_.on_crashed(crashed);
  return !attempt.expired();
}

void Dialer::complain(const Error& error) {
  if (!complaints_.insert(error.code).second) return;
  runtime_.logger.warn("cannot reach node {} at {} for {}: {}", target_.node, target_.address, name_of(target_.service),
                       error);
}

}  // namespace klog::net
