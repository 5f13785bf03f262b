#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "raft/log.h"
#include "raft/messages.h"
#include "raft/progress.h"

namespace klog::raft {

struct QuorumConfig {
  Replica self;
  std::set<NodeId> listed;  // The voters that the settings name. Once there is a log, it says who votes.
  Duration silence_timeout{};
  Duration election_timeout{};

  Duration heartbeat_interval() const { return silence_timeout / 4; }
};

struct Outgoing {
  NodeId to{};
  Message message;
};

// The parts are independent: no message is let out before what it relies on is synced.
struct Effects {
  std::optional<Write> write;  // Sync this and report with synced(). No other comes until then.
  std::vector<Outgoing> messages;
  std::vector<std::string> notes;  // For the node's log.
};

// Raft's rules, with no clock, file or socket: tell it what happened, then take the effects.
// quorum.cpp holds what all roles share; election.cpp, follower.cpp, leader.cpp and voters.cpp hold the rest.
class Quorum {
 public:
  Quorum(QuorumConfig config, Write stored, Instant now, std::uint64_t seed);

  // There is a new link to this replica. Messages may be lost or repeated at any time; this only hastens the repair.
  void connected(const Replica& peer);
  void disconnected(NodeId peer);
  void crashed(Instant now, NodeId peer);
  void receive(Instant now, const Replica& from, const Message& message);
  void synced();
  // Only if accepts_proposals().
  Index propose(Bytes data);
  // An operator's changes, one at a time, and only if accepts_proposals(). A node that is a voter already only gets
  // another address. `request_timed_out` means that it may work later.
  Status add_voter(const Replica& replica, const Address& address);
  Status remove_voter(const Replica& replica);
  // `state` is the state machine's after the committed entry at `index`.
  void compact(Index index, Bytes state) { log_.compact(index, std::move(state)); }
  // The next write holds all that the node keeps, as what is on disk is damaged.
  void write_all_again() { log_.write_all_again(); }
  // Never stands again, and hands over if it leads.
  void retire() { retiring_ = true; }

  // Also does what time has made due. Call it after any events, and at deadline().
  [[nodiscard]] Effects take_effects(Instant now);
  Instant deadline() const;

  Term term() const { return ballot_.term; }
  std::optional<NodeId> leader() const { return leader_; }
  bool leads() const { return leadership_.has_value(); }
  bool accepts_proposals() const { return leads() && !retiring_; }
  // It leads, and an entry of its own term is committed, and with that all earlier ones.
  bool leads_with_commit() const { return leads() && commit_ >= leadership_->first_index; }
  // Whether the other voters that we have links to make a majority.
  bool others_can_elect() const { return linked_voters() >= log_.membership().majority(); }
  // Whether they do together with this node.
  bool reaches_majority() const { return linked_voters() + 1 >= log_.membership().majority(); }
  Index commit() const { return commit_; }
  const Log& log() const { return log_; }
  // The newest that it has in its log, or has been told of.
  const Amendments& amendments() const;
  QuorumState describe(Instant now) const;
  // Set if a leader contradicted what is committed here. The node must stop.
  const std::optional<Error>& fault() const { return fault_; }

 private:
  using Tally = std::map<NodeId, Uuid>;

  // How far we have got with the leader of this term.
  struct Following {
    Index matched{};  // Up to here our log is the leader's.
    std::int64_t serial = 0;
    Index told_synced{};
    bool owes_ack = false;
    Position snapshot_last;  // Of the snapshot that is arriving.
    std::string snapshot_data;
  };
  struct Leadership {
    Index first_index{};
    Instant since;
    std::int64_t serial = 0;
    std::map<NodeId, Progress> followers;
  };

  // quorum.cpp
  void send(NodeId to, Message::Body body);
  void enter_term(Instant now, Term term);
  void lose_leader();
  std::size_t linked_voters() const;
  std::optional<Write> take_write();
  bool is_of_our_cluster(const Replica& from, const Message& message);
  void note(std::string line) { notes_.push_back(std::move(line)); }
  void note_once(std::string line);

  // election.cpp
  bool may_stand() const;
  std::set<NodeId> electorate() const;
  bool has_won(const Tally& tally) const;
  Duration with_jitter(Duration delay);
  void stand_in_turn(Instant now, NodeId absent);
  void time_out(Instant now);
  void stand(Instant now);
  void back_off(Instant now);
  void canvass(NodeId voter, bool pre_vote);
  bool deserves_vote(const Replica& candidate, const VoteRequest& request);
  void answer_pre_vote(Instant now, const Replica& from, Term term, const VoteRequest& request);
  void answer_vote(Instant now, const Replica& from, Term term, const VoteRequest& request);
  void count(Instant now, const Replica& from, const VoteReply& reply);
  void take_over(Instant now);

  // follower.cpp
  bool heed(Instant now, NodeId from, Term term, std::int64_t serial);
  void follow(const Append& append);
  void follow(const SnapshotChunk& chunk);
  void confirm(Index matched, Index commit);
  void acknowledge(std::optional<Index> resend_after = {});
  Index synced_match() const { return std::min(following_.matched, log_.synced()); }

  // leader.cpp
  void lead(Instant now, const Tally& votes);
  void track(const Replica& follower);
  void hear(Instant now, const Replica& from, const Ack& ack);
  void govern(Instant now);
  void advance_commit();
  void replicate(Instant now);
  void hand_over(Instant now);
  void resign(Instant now);
  bool replicates_to(NodeId node, const Progress& progress) const;
  const Progress* progress_of(const Replica& replica) const;
  Instant majority_heard() const;
  Instant leader_deadline() const;

  // voters.cpp
  bool may_change_voters() const { return leads_with_commit() && log_.membership_index() <= commit_ && !retiring_; }
  bool is_meant_to_vote(NodeId node) const;
  // With this node.
  std::size_t linked_voters(const Membership& membership, NodeId but_for) const;
  void change_voters();
  void refer_learners();

  const QuorumConfig config_;
  Random random_;
  std::map<NodeId, Uuid> peers_;      // Those that we have a link to.
  Referral referral_;                 // The newest that has come.
  std::map<NodeId, Index> referred_;  // What each peer was last sent on its link.

  Ballot ballot_;
  Index commit_{};
  Log log_;
  // Neither is set at first, which makes a first write and holds messages until it is synced.
  std::optional<Ballot> written_ballot_, synced_ballot_;
  bool writing_ = false;

  std::optional<NodeId> leader_;
  Instant leader_heard_;
  Following following_;
  std::optional<Leadership> leadership_;

  Instant election_deadline_;
  int attempts_ = 0;  // Since we last had a leader.
  // A candidate that times out polls again and keeps its votes, so a voter with a slow disk still counts.
  std::optional<Tally> pre_votes_, votes_;
  bool retiring_ = false;

  std::vector<Outgoing> outbox_;
  std::vector<std::string> notes_;
  std::set<std::string> noted_;
  std::optional<Error> fault_;
};

}  // namespace klog::raft
