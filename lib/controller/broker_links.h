#pragma once

#include <map>
#include <memory>
#include <optional>

#include "controller/messages.h"
#include "net/peer_server.h"

namespace klog::controller {

// Rises in the order in which links are accepted.
enum class LinkId : std::uint64_t {};

// The links that brokers have made to this node. A broker may learn of an election before the winner is ready to act,
// so links are let in at any time, and wait here for the next reign.
// Threads: the loop only.
class BrokerLinks {
 public:
  struct Handlers {
    Callback<LinkId, const net::Identity&, BrokerMessage> on_message;
    Callback<LinkId, NodeId> on_close;  // Not for links that drop() closes.
  };

  BrokerLinks(Runtime runtime, net::PeerServer& server);

  // Tells Ready on every link, present and future.
  void begin_reign(Handlers handlers);
  // Closes every link.
  void end_reign();

  // These do nothing for a link that has closed.
  void send(LinkId id, const ControllerMessage& message);
  void drop(LinkId id);
  // What is still on its way over the node's older links must not overtake what comes over this one.
  void drop_older(NodeId node, LinkId than);

 private:
  void accept(std::unique_ptr<net::Link> link);
  void receive(LinkId id, const Bytes& bytes);
  void lose(LinkId id);

  Runtime runtime_;
  std::map<LinkId, std::unique_ptr<net::Link>> links_;
  std::uint64_t accepted_ = 0;
  std::optional<Handlers> reign_;
  Lifetime lifetime_;
};

}  // namespace klog::controller
