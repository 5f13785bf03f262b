#include "raft/mesh.h"

#include <algorithm>
#include <utility>

namespace klog::raft {
namespace {

Replica replica_at(const net::Link& link) { return {link.peer().node, link.peer().directory}; }

}  // namespace

Mesh::Mesh(Runtime runtime, const net::Identity& self, const std::map<NodeId, Address>& voters, net::PeerServer& server,
           Observer& observer)
    : runtime_{runtime}, self_{self}, observer_{observer} {
  server.serve(net::Service::raft, lifetime_.guard(std::bind_front(&Mesh::accept, this)));
  set_voters(voters);
}

void Mesh::set_voters(const std::map<NodeId, Address>& voters) {
  listed_count_ = voters.size();
  for (auto next = peers_.begin(); next != peers_.end();) {
    auto& [node, peer] = *next++;
    const auto voter = voters.find(node);
    if (voter == voters.end() ? !peer.dialer : peer.dialer && peer.dialer->target().address == voter->second) continue;
    // It dials again, and is then taken for what it has become.
    observer_.on_disconnected(node);
    peers_.erase(NodeId{node});
  }
  for (const auto& [node, address] : voters) {
    if (node != self_.node && !peers_.contains(node)) dial(node, address);
  }
}

void Mesh::send(NodeId to, const Message& message) {
  const auto found = peers_.find(to);
  if (found == peers_.end()) return;
  const Peer& peer = found->second;
  if (peer.accepted && (message.is_reply() || !peer.dialer)) return peer.accepted->send(encode(message));
  peer.dialer->send(encode(message));
}

void Mesh::check_silence(bool expected_word) {
  std::vector<NodeId> silent;
  for (auto& [node, peer] : peers_) {
    if (!std::exchange(peer.heard, false) && expected_word) silent.push_back(node);
  }
  for (const NodeId node : silent) drop(node);
}

void Mesh::dial(NodeId node, const Address& address) {
  Peer& peer = peers_[node];
  net::Dialer::Handlers handlers;
  handlers.on_up = [this, &peer] {
    peer.heard = true;
    peer.foreign = false;
    observer_.on_connected(replica_at(*peer.dialer->link()));
  };
  handlers.on_message = [this, &peer](const Bytes& bytes) {
    peer.heard = true;
    deliver(*peer.dialer->link(), bytes);
  };
  handlers.on_down = [this, node](const Error& /*reason*/) { observer_.on_disconnected(node); };
  handlers.on_crashed = [this, &peer](const net::Identity& voter) {
    // A last heartbeat that is still on its way must not bring a dead leader back.
    if (peer.accepted && peer.accepted->peer().incarnation == voter.incarnation) peer.accepted.reset();
    observer_.on_crashed(voter);
  };
  handlers.on_refused = std::bind_front(&Mesh::be_refused, this, node);
  peer.dialer = std::make_unique<net::Dialer>(runtime_, self_, net::Dialer::Target{node, address, net::Service::raft},
                                              std::move(handlers));
}

void Mesh::accept(std::unique_ptr<net::Link> link) {
  const NodeId node = link->peer().node;
  Peer& peer = peers_[node];
  peer.accepted = std::move(link);
  const auto on_message = [this, &peer](const Bytes& bytes) {
    if (!peer.dialer) peer.heard = true;
    deliver(*peer.accepted, bytes);
  };
  peer.accepted->start({.on_message = on_message, .on_close = [this, node](const Error&) { drop_accepted(node); }});

  if (!peer.dialer) {
    peer.heard = true;
    observer_.on_connected(replica_at(*peer.accepted));
  } else if (!peer.dialer->is_up()) {
    peer.dialer->retry_now();
  } else if (peer.dialer->link()->peer().incarnation != peer.accepted->peer().incarnation) {
    drop(node);  // Its machine went down without closing our link.
  }
}

void Mesh::drop(NodeId node) {
  const Peer& peer = peers_.at(node);
  if (!peer.dialer) return drop_accepted(node);
  if (!peer.dialer->is_up()) return;
  peer.dialer->redial();
  observer_.on_disconnected(node);
}

void Mesh::drop_accepted(NodeId node) {
  Peer& peer = peers_.at(node);
  if (peer.dialer) return peer.accepted.reset();
  peers_.erase(node);
  observer_.on_disconnected(node);
}

void Mesh::deliver(const net::Link& link, const Bytes& bytes) {
  const Result<Message> message = decode_message(bytes);
  if (message) return observer_.on_message(replica_at(link), *message);
  if (std::exchange(warned_of_garbage_, true)) return;
  runtime_.logger.warn("ignoring Raft messages like this one from node {}: {}", link.peer().node, message.error());
}

void Mesh::be_refused(NodeId node, const Error& error) {
  peers_.at(node).foreign = error.code == ErrorCode::inconsistent_cluster_id;
  const auto foreign = std::ranges::count_if(peers_, [](const auto& peer) { return peer.second.foreign; });
  if (peers_.at(node).foreign && std::cmp_greater(2 * foreign, listed_count_)) observer_.on_foreign(error);
}

}  // namespace klog::raft
