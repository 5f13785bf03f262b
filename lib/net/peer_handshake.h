// The first frame each way on a peer connection: a magic, then a Hello or its Answer. Every release must read these, so
// they only ever gain tagged fields.
//
// A server that has secrets first answers with a challenge alone. The dialer says its Hello again with a proof, and
// only then gets the real Answer, with the server's proof. So a stranger learns nothing from which to guess a secret.
#pragma once

#include <optional>

#include "base/time.h"
#include "net/peer.h"
#include "protocol/fields.h"

namespace klog::net {

inline constexpr PeerVersion oldest_peer_version{1};
inline constexpr PeerVersion newest_peer_version{1};

// A stranger gets no more than this of our memory and time. For a dialer the time includes connecting.
inline constexpr std::size_t max_handshake_size = 16 << 10;
inline constexpr Duration handshake_timeout = 3s;

struct Hello {
  PeerVersion oldest_version = oldest_peer_version;
  PeerVersion newest_version = newest_peer_version;
  Service service{};
  Identity dialer;
  NodeId expected_node{};
  std::string nonce, proof;

  static void fields(auto& self, auto& visit) {
    visit("oldest_version", self.oldest_version);
    visit("newest_version", self.newest_version);
    visit("service", self.service);
    visit("dialer", self.dialer);
    visit("expected_node", self.expected_node);
    visit("nonce", self.nonce, protocol::Tag{0});
    visit("proof", self.proof, protocol::Tag{1});
  }
};

struct Answer {
  Identity server;
  PeerVersion version{};
  std::optional<Error> refusal;
  std::string challenge, proof;

  static void fields(auto& self, auto& visit) {
    visit("server", self.server);
    visit("version", self.version);
    visit("refusal", self.refusal);
    visit("challenge", self.challenge, protocol::Tag{0});
    visit("proof", self.proof, protocol::Tag{1});
  }
};

Payload encode(const Hello& hello);
Payload encode(const Answer& answer);
Result<Hello> decode_hello(const Bytes& frame);
Result<Answer> decode_answer(const Bytes& frame);

std::string fresh_nonce();
// These hold only for that dialer, that server, and those two nonces. All three are in base64.
std::string dialers_proof(std::string_view secret, const Hello& hello, std::string_view challenge);
std::string servers_proof(std::string_view secret, const Hello& hello, std::string_view challenge);

// The version to speak, or why these two must not. The words suit the logs of both ends.
Result<PeerVersion> agree(const Hello& hello, const Identity& server);

}  // namespace klog::net
