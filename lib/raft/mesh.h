#pragma once

#include <map>
#include <memory>

#include "net/peer_dialer.h"
#include "net/peer_server.h"
#include "raft/messages.h"

namespace klog::raft {

// Raft's links. Every node dials every other listed voter, which is also how it sees one crash. A request leaves on the
// link that we dialled and its reply comes back on the same, so each link proves itself in both directions. Nobody
// dials a learner: the link that it made carries everything.
// Threads: the loop only. The observer must not destroy the mesh.
class Mesh {
 public:
  class Observer {
   public:
    virtual ~Observer() = default;
    // Of the link that carries our requests.
    virtual void on_connected(const Replica& peer) = 0;
    virtual void on_disconnected(NodeId peer) = 0;
    virtual void on_message(const Replica& from, const Message& message) = 0;
    virtual void on_crashed(const net::Identity& voter) = 0;
    // Most of the listed voters belong to another cluster than we do.
    virtual void on_foreign(const Error& error) = 0;
  };

  Mesh(Runtime runtime, const net::Identity& self, const std::map<NodeId, Address>& voters, net::PeerServer& server,
       Observer& observer);

  // Dials these from now on. Not from inside a call of the observer.
  void set_voters(const std::map<NodeId, Address>& voters);
  // Dropped if there is no link.
  void send(NodeId to, const Message& message);
  // Starts a new period. If `expected_word`, first gives up the links that were silent all through the last: TCP can
  // take minutes to notice a dead link, or to revive one.
  void check_silence(bool expected_word);

 private:
  struct Peer {
    std::unique_ptr<net::Dialer> dialer;  // Only to a listed voter.
    std::unique_ptr<net::Link> accepted;
    bool heard = false;  // In this period, on the link that carries our requests.
    bool foreign = false;
  };

  void dial(NodeId node, const Address& address);
  void accept(std::unique_ptr<net::Link> link);
  void drop(NodeId node);
  void drop_accepted(NodeId node);
  void deliver(const net::Link& link, const Bytes& bytes);
  void be_refused(NodeId node, const Error& error);

  Runtime runtime_;
  const net::Identity& self_;
  std::size_t listed_count_ = 0;
  Observer& observer_;
  std::map<NodeId, Peer> peers_;
  bool warned_of_garbage_ = false;
  Lifetime lifetime_;
};

}  // namespace klog::raft
