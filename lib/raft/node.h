#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "config/broker_config.h"
#include "net/peer_server.h"
#include "raft/types.h"
#include "runtime/runtime.h"

namespace klog::raft {

// What the log is kept for. Calls come from the loop, never from inside a call to the Node, and never before open() has
// returned. They may call the Node, but not destroy it.
class StateMachine {
 public:
  virtual ~StateMachine() = default;

  // Each committed entry, in order. Raft's own entries are left out, so indexes have gaps. A failure is fatal.
  virtual Status apply(Index index, const Bytes& entry) = 0;
  // Replaces all state with that after the entry at `index`: at start, or when this node is far behind.
  virtual Status load_snapshot(Index index, const Bytes& snapshot) = 0;
  // The state after all that was applied, and nothing that was only proposed.
  virtual Bytes make_snapshot() = 0;

  // leader(), term() or voter_addresses() has changed.
  virtual void on_leader_change() = 0;
  // This node leads, and every entry of earlier terms is applied. It may propose from now on.
  virtual void on_lead() = 0;
  // Follows each on_lead(), before any entry of another leader is applied. What was proposed and is not yet applied
  // may still be, or may never be.
  virtual void on_resign() = 0;
  // The process of another listed voter is gone.
  virtual void on_crash(const net::Identity& voter) = 0;
  // The last call: the node has stopped, and the process should.
  virtual void on_fatal(const Error& error) = 0;
};

struct Options {
  static Options from(const config::BrokerConfig& config);

  std::string data_directory;        // The node keeps its files in metadata/ under this.
  std::map<NodeId, Address> voters;  // Any other node is a learner.
  Duration silence_timeout = 2s;
  Duration election_timeout = 1s;
  std::int64_t snapshot_interval_bytes = 20 << 20;
  std::optional<Duration> scrub_interval;  // Between two checks of the journal, which a start has just read.
};

// One node's part in the metadata quorum: runs a Quorum against the disk, the network and the clock.
// Destroying it is as safe as a crash.
// Threads: the loop only.
class Node {
 public:
  // Reads what is stored and starts. The caller has locked the data directory and has set `self.node` and
  // `self.incarnation`. This sets `self.directory` at once, and `self.cluster` as soon as it is known, which is before
  // anything is applied. Fails if the files are damaged, or are another node's. The references must outlive the node.
  static Result<std::unique_ptr<Node>> open(Runtime runtime, Options options, net::Identity& self,
                                            net::PeerServer& server, StateMachine& machine);
  virtual ~Node() = default;

  // Appends one atomic entry, which must not be empty. Entries of one turn of the loop share a sync.
  // Fails with `message_too_large` above max_entry_size, and with `not_controller` unless is_leading().
  virtual Result<Index> propose(Bytes entry) = 0;
  // As Quorum describes them. Each is committed before any later proposal.
  virtual Status add_voter(NodeId node, Uuid directory, const Address& address) = 0;
  virtual Status remove_voter(NodeId node, Uuid directory) = 0;

  // For a clean stop: never stands for election again, and if it leads, hands over to the voter that is furthest
  // along. `done` comes once another leads, or at once if none can, and at the latest after the election timeout.
  virtual void retire(Callback<> done) = 0;

  // None until this node knows that the cluster has formed.
  virtual Uuid cluster_id() const = 0;
  virtual std::optional<NodeId> leader() const = 0;
  virtual Term term() const = 0;
  // Those of the settings, as operators have changed them since.
  virtual const std::map<NodeId, Address>& voter_addresses() const = 0;
  // Between on_lead() and on_resign(), and not retiring.
  virtual bool is_leading() const = 0;
  // Whether a leader was heard within about the silence timeout; on the leader, also whether a majority is linked.
  virtual bool hears_leader() const = 0;
  virtual Index commit_index() const = 0;
  // The last incarnation of each voter that this process saw crash, so that a new leader can act on it at once.
  virtual const std::map<NodeId, net::Identity>& crashes() const = 0;
  virtual QuorumState describe() = 0;
};

}  // namespace klog::raft
