#include "net/peer_server.h"

#include "base/crypto.h"
#include "net/certificates.h"

namespace klog::net {
namespace {

constexpr std::size_t max_visitors = 256;
// Whoever is refused tends to come back several times a second.
constexpr Duration complaint_interval = 10min;
constexpr std::size_t max_complaints = 64;

}  // namespace

Result<std::unique_ptr<PeerServer>> PeerServer::listen(Runtime runtime, const Identity& self, const Address& address) {
  std::unique_ptr<PeerServer> server{new PeerServer{runtime, self}};
  auto listener = runtime.network.listen(address, std::bind_front(&PeerServer::admit, server.get()));
  server->listener_ = KLOG_TRY(std::move(listener));
  return server;
}

void PeerServer::admit(std::unique_ptr<Connection> connection) {
  // A node is through in a round trip, so the oldest is the least likely to be one.
  if (visitors_.size() == max_visitors)
    dismiss(visitors_.begin()->first, "too many connections are in their handshake");

  if (const auto& certificates = self_.credentials.as_server) connection->secure(certificates->current(), {});
  const std::uint64_t ticket = next_ticket_++;
  const auto on_close = [this, ticket](const Error& error) {
    if (error.code == ErrorCode::message_too_large) return dismiss(ticket, "it is not a klog node");
    // Without the address that the cause starts with, so that its repeats are known.
    if (error.code == ErrorCode::tls_failed) return dismiss(ticket, tls_fault_of(error));
    visitors_.erase(ticket);
  };
  Visitor& visitor = visitors_[ticket];
  visitor.link.reset(new Link{
      std::move(connection), {.on_message = std::bind_front(&PeerServer::answer, this, ticket), .on_close = on_close}});
  visitor.deadline = std::make_unique<Timer>(runtime_.clock);
  visitor.deadline->after(handshake_timeout, [this, ticket] { dismiss(ticket, "it sent no handshake in time"); });
}

void PeerServer::answer(std::uint64_t ticket, const Bytes& frame) {
  Visitor& visitor = visitors_.at(ticket);
  if (visitor.refused) return void(visitors_.erase(ticket));
  const Result<Hello> hello = decode_hello(frame);
  if (!hello) return dismiss(ticket, hello.error().message());

  const std::optional<std::string> proof = authenticate(visitor, *hello);
  if (!proof) return;

  Result<PeerVersion> version = agree(*hello, self_);
  const auto service = services_.find(hello->service);
  if (!version) {
    complain(*visitor.link, version.error().message());
  } else if (service == services_.end()) {
    version = fail(ErrorCode::broker_not_available,
                   fmt::format("node {} does not run the {} service", self_.node, name_of(hello->service)));
  }
  if (!version) {
    // The dialer hangs up once it has read why.
    visitor.refused = true;
    return visitor.link->send(encode(Answer{.server = self_, .refusal = version.error(), .proof = *proof}));
  }

  std::unique_ptr<Link> link = std::move(visitor.link);
  visitors_.erase(ticket);
  link->establish(hello->dialer, *version);
  link->send(encode(Answer{.server = self_, .version = *version, .proof = *proof}));
  service->second(std::move(link));
}

std::optional<std::string> PeerServer::authenticate(Visitor& visitor, const Hello& hello) {
  const std::vector<std::string>& secrets = self_.credentials.secrets;
  if (secrets.empty()) return "";
  Error refusal{ErrorCode::cluster_authorization_failed,
                fmt::format("node {} has not shown the secret of this cluster's nodes", hello.dialer.node),
                "give every node the same peer.secret.file"};
  if (visitor.challenge.empty() && !hello.nonce.empty()) {
    visitor.challenge = fresh_nonce();
    visitor.link->send(encode(Answer{.challenge = visitor.challenge}));
    return std::nullopt;
  }
  for (const std::string& secret : secrets) {
    if (!visitor.challenge.empty() && same_secret(hello.proof, dialers_proof(secret, hello, visitor.challenge))) {
      return servers_proof(secret, hello, visitor.challenge);
    }
  }
  complain(*visitor.link, refusal.message());
  visitor.refused = true;
  visitor.link->send(encode(Answer{.refusal = std::move(refusal)}));
  return std::nullopt;
}

void PeerServer::dismiss(std::uint64_t ticket, std::string_view reason) {
  const Visitor& visitor = visitors_.at(ticket);
  if (!visitor.refused) complain(*visitor.link, reason);
  visitors_.erase(ticket);
}

void PeerServer::complain(const Link& link, std::string_view reason) {
  const Instant now = runtime_.clock.now();
  std::erase_if(complaints_, [&](const auto& complaint) { return now - complaint.second >= complaint_interval; });
  if (complaints_.size() == max_complaints) return;
  const std::string line = fmt::format("refused a peer connection from {}: {}", link.remote_address().host, reason);
  if (complaints_.emplace(line, now).second) runtime_.logger.warn("{}", line);
}

}  // namespace klog::net
