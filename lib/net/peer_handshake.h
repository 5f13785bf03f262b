// The first frame each way on a peer connection: a magic, then a Hello or its Answer. Every release must read these, so
// they only ever gain tagged fields, which is where credentials go.
#pragma once

#include <optional>

#include "base/time.h"
#include "net/peer.h"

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

  static void fields(auto& self, auto& visit) {
    visit("oldest_version", self.oldest_version);
    visit("newest_version", self.newest_version);
    visit("service", self.service);
    visit("dialer", self.dialer);
    visit("expected_node", self.expected_node);
  }
};

struct Answer {
  Identity server;
  PeerVersion version{};
  std::optional<Error> refusal;

  static void fields(auto& self, auto& visit) {
    visit("server", self.server);
    visit("version", self.version);
    visit("refusal", self.refusal);
  }
};

Payload encode(const Hello& hello);
Payload encode(const Answer& answer);
Result<Hello> decode_hello(const Bytes& frame);
Result<Answer> decode_answer(const Bytes& frame);

// The version to speak, or why these two must not. The words suit the logs of both ends.
Result<PeerVersion> agree(const Hello& hello, const Identity& server);

}  // namespace klog::net
