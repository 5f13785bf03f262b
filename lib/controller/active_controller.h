#pragma once

#include <deque>
#include <map>
#include <set>

#include "controller/broker_links.h"
#include "controller/decision.h"
#include "controller/liveness.h"
#include "raft/node.h"

namespace klog::controller {

// One reign of a Raft leader: it runs the rules on what brokers send, and proposes the records.
//
// It replays them into an image of its own at once, so that the next decision sees them, and holds every reply back
// until all that the decision read is committed. Being deposed destroys it, and with it all that is uncommitted.
// Threads: the loop only.
class ActiveController {
 public:
  // `committed` has every entry of earlier reigns. The references must outlive it.
  ActiveController(Runtime runtime, const config::BrokerConfig& config, metadata::Image committed, raft::Node& raft,
                   BrokerLinks& links);
  ~ActiveController();

  void on_commit(raft::Index index);
  void on_crash(const net::Identity& process);

 private:
  struct HeldReply {
    raft::Index until;
    LinkId link;
    ControllerMessage message;
  };

  void handle(LinkId link, const net::Identity& peer, Registration registration);
  void handle(LinkId link, const net::Identity& peer, const Heartbeat& heartbeat);
  void handle(LinkId link, const net::Identity& peer, const Call& call);
  Result<Response> answer(const Request& request);
  Result<Response> alter_voters(const AlterVoters& request);

  void enrol(LinkId link, const Registration& registration);
  void keep_alive(NodeId node, LinkId link);
  void end_session(NodeId node, std::string_view reason);

  // Proposes and replays, unless there is nothing to. A failure has changed nothing. `why` is for chronicle().
  Status write(const metadata::Records& records, std::string_view why);
  Status propose(const metadata::Records& records);
  void track(const metadata::PartitionKey& key);
  void schedule_rebalance();
  void reply(LinkId link, ControllerMessage message);

  View view() const { return {.image = image_, .config = config_, .log_ends = log_ends_}; }

  Runtime runtime_;
  const config::BrokerConfig& config_;
  raft::Node& raft_;
  BrokerLinks& links_;

  metadata::Image image_;
  raft::Index written_{};
  raft::Index committed_{};
  std::deque<HeldReply> held_;
  std::deque<std::pair<raft::Index, Event>> untold_;  // What is not committed may never happen.

  Liveness liveness_;
  // Processes that want the id of a broker which may be alive. Its next heartbeat or its death decides.
  std::map<LinkId, Registration> contenders_;
  LogEnds log_ends_;
  std::set<metadata::PartitionKey> unbalanced_;
  Timer rebalance_timer_;
};

}  // namespace klog::controller
