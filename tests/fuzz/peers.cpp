// What klog's nodes say to each other. The first byte is the kind of message.
#include "controller/messages.h"
#include "fuzz/sample.h"
#include "fuzz/target.h"
#include "net/peer_handshake.h"
#include "protocol/codec.h"
#include "raft/messages.h"
#include "replication/messages.h"
#include "txn/messages.h"

namespace klog::fuzz {
namespace {

struct PeerMessage {
  void (*run)(std::string_view);
  Payload (*sample)(std::uint64_t seed);
};

template <class Message, Result<Message> (*Decode)(const Bytes&), Payload (*Encode)(const Message&)>
constexpr PeerMessage peer_message{[](std::string_view input) { check_round_trip(input, Decode, Encode); },
                                   [](std::uint64_t seed) { return Encode(sample<Message>(seed)); }};

Result<net::Hello> decode_and_judge_hello(const Bytes& frame) {
  Result<net::Hello> hello = net::decode_hello(frame);
  if (hello) accepted(net::agree(*hello, sample<net::Identity>()));
  return hello;
}

constexpr PeerMessage peer_messages[] = {
    peer_message<net::Hello, decode_and_judge_hello, net::encode>,
    peer_message<net::Answer, net::decode_answer, net::encode>,
    peer_message<raft::Message, raft::decode_message, raft::encode>,
    peer_message<controller::BrokerMessage, controller::decode_broker_message, controller::encode>,
    peer_message<controller::ControllerMessage, controller::decode_controller_message, controller::encode>,
    peer_message<replication::Pull, replication::decode_pull, replication::encode>,
    peer_message<replication::Push, replication::decode_push, replication::encode>,
    peer_message<txn::Call, protocol::decode_own, protocol::encode_own>,
    peer_message<txn::Answer, protocol::decode_own, protocol::encode_own>,
};

void run_peer(std::string_view input) {
  const PeerMessage& kind = peer_messages[take_byte(input) % std::size(peer_messages)];
  kind.run(input);
}

Seeds peer_seeds() {
  std::set<std::string> seeds;
  for (std::size_t kind = 0; kind < std::size(peer_messages); ++kind) {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      seeds.insert(byte_of(kind).append(flat(peer_messages[kind].sample(seed)).view()));
    }
  }
  return {seeds.begin(), seeds.end()};
}

}  // namespace

const Target peers{"peers", run_peer, peer_seeds};

}  // namespace klog::fuzz
