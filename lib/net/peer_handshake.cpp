#include "net/peer_handshake.h"

#include <algorithm>

#include "base/base64.h"
#include "base/crypto.h"
#include "protocol/codec.h"

namespace klog::net {
namespace {

// As the start of a Kafka request, this would name an API that does not exist.
constexpr std::string_view peer_magic = "klogpeer";

Payload with_magic(const Payload& body) {
  Payload frame{Bytes::copy_of(peer_magic)};
  frame.append(body);
  return frame;
}

std::string proof_of(std::string_view side, std::string_view secret, const Hello& hello, std::string_view challenge) {
  return encode_base64(
      hmac(Hash::sha256, secret,
           fmt::format("{} {} {} {} {} {} {}", side, challenge, hello.dialer.node, hello.dialer.incarnation,
                       hello.expected_node, name_of(hello.service), hello.nonce)));
}

}  // namespace

Payload encode(const Hello& hello) { return with_magic(protocol::encode_own(hello)); }
Payload encode(const Answer& answer) { return with_magic(protocol::encode_own(answer)); }

Result<Hello> decode_hello(const Bytes& frame) {
  if (frame.view().starts_with(peer_magic)) return protocol::decode_own<Hello>(frame.slice(peer_magic.size()));
  return fail(ErrorCode::mismatched_endpoint_type, "it is not a klog node, and this is the peer port",
              "point Kafka clients at a listener that is not in controller.listener.names");
}

Result<Answer> decode_answer(const Bytes& frame) {
  if (frame.view().starts_with(peer_magic)) return protocol::decode_own<Answer>(frame.slice(peer_magic.size()));
  return fail(ErrorCode::mismatched_endpoint_type, "what answers there is not the peer port of a klog node",
              "check controller.quorum.voters");
}

std::string fresh_nonce() { return encode_base64(secret_bytes(18)); }

std::string dialers_proof(std::string_view secret, const Hello& hello, std::string_view challenge) {
  return proof_of("dialer", secret, hello, challenge);
}

std::string servers_proof(std::string_view secret, const Hello& hello, std::string_view challenge) {
  return proof_of("server", secret, hello, challenge);
}

Result<PeerVersion> agree(const Hello& hello, const Identity& server) {
  const Identity& dialer = hello.dialer;
  const PeerVersion version = std::min(hello.newest_version, newest_peer_version);
  if (version < std::max(hello.oldest_version, oldest_peer_version)) {
    return fail(
        ErrorCode::unsupported_version,
        fmt::format("node {} speaks peer versions {} to {}, and node {} speaks {} to {}", dialer.node,
                    std::to_underlying(hello.oldest_version), std::to_underlying(hello.newest_version), server.node,
                    std::to_underlying(oldest_peer_version), std::to_underlying(newest_peer_version)),
        "upgrade the older node");
  }
  if (hello.expected_node != server.node) {
    return fail(
        ErrorCode::inconsistent_voter_set,
        fmt::format("node {} dialled node {} and reached node {}", dialer.node, hello.expected_node, server.node),
        "check controller.quorum.voters and node.id");
  }
  if (dialer.cluster && server.cluster && dialer.cluster != server.cluster) {
    return fail(ErrorCode::inconsistent_cluster_id,
                fmt::format("node {} belongs to cluster {}, and node {} to cluster {}", dialer.node, dialer.cluster,
                            server.node, server.cluster),
                "check log.dirs and controller.quorum.voters");
  }
  if (dialer.node == server.node && dialer.incarnation != server.incarnation) {
    return fail(ErrorCode::duplicate_broker_registration, fmt::format("two processes are node {}", server.node),
                "give each its own node.id");
  }
  return version;
}

}  // namespace klog::net
