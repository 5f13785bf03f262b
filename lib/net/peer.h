// Links between klog nodes. A Dialer at one end and a PeerServer at the other shake hands and make a Link.
// Threads: the loop only. No callback runs inside the call that caused it, and any may destroy its link.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/uuid.h"
#include "runtime/network.h"

namespace klog::net {

class Certificates;

// How a node shows that it is one of its cluster's, and guards its links.
struct PeerCredentials {
  // It proves that it has the first, and accepts any, so that they can be changed one node at a time.
  std::vector<std::string> secrets;
  std::shared_ptr<Certificates> as_server, as_dialer;  // Both or neither.

  bool operator==(const PeerCredentials&) const = default;
};

// Who a node is. A process has one, which outlives its dialers and its server: they read it at every handshake, so
// they all see the cluster id once raft::Node has learnt it.
struct Identity {
  Uuid cluster;  // None until the node knows.
  NodeId node{};
  Uuid incarnation;             // New with every start of the process.
  Uuid directory;               // New with every empty data directory.
  PeerCredentials credentials;  // Only of this process, and never sent.

  bool operator==(const Identity&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("cluster", self.cluster);
    visit("node", self.node);
    visit("incarnation", self.incarnation);
    visit("directory", self.directory);
  }
};

// Each has connections of its own, so that a vote never queues behind partition data.
enum class Service : std::int8_t { raft, controller, replication, transactions };

std::string_view name_of(Service service);

// The version of the messages that nodes exchange.
enum class PeerVersion : std::int16_t {};

inline constexpr std::size_t max_peer_message_size = std::size_t{1} << 30;

// A connection whose handshake is done. Messages arrive whole and in order until it closes; destroying it closes it.
class Link {
 public:
  struct Handlers {
    Callback<Bytes> on_message;       // The receiver may write to these bytes, and keep them.
    Callback<const Error&> on_close;  // The last call.
    Callback<> on_drained;            // Optional: all that was sent has reached the kernel.
  };

  // Call it once, before returning to the loop.
  void start(Handlers handlers) { handlers_ = std::make_shared<Handlers>(std::move(handlers)); }

  // Ignored after a close.
  void send(Payload message) { connection_->send(std::move(message)); }
  std::size_t unsent_bytes() const { return connection_->unsent_bytes(); }

  // As of the handshake, when the peer may not have known its cluster yet.
  const Identity& peer() const { return peer_; }
  // The highest that both ends speak.
  PeerVersion version() const { return version_; }
  const Address& local_address() const { return connection_->local_address(); }
  const Address& remote_address() const { return connection_->remote_address(); }

 private:
  friend class Dialer;
  friend class PeerServer;

  // Until establish(), `handshake` gets the frames, and only small ones are let in.
  Link(std::unique_ptr<Connection> connection, Handlers handshake);
  void establish(const Identity& peer, PeerVersion version);

  std::unique_ptr<Connection> connection_;
  std::shared_ptr<Handlers> handlers_;  // Shared with the call in progress, which may replace or destroy them.
  Identity peer_;
  PeerVersion version_{};
};

}  // namespace klog::net
