// What Raft nodes say to each other. The link tells who is speaking.
#pragma once

#include <set>
#include <variant>

#include "base/result.h"
#include "raft/entry.h"
#include "runtime/payload.h"

namespace klog::raft {

struct VoteRequest {
  bool pre_vote = false;  // Asks about the term after the sender's, and binds nobody.
  Position last;
  std::set<NodeId> founders;  // From a node with an empty log: the voters that it lists.

  static void fields(auto& self, auto& visit) {
    visit("pre_vote", self.pre_vote);
    visit("last", self.last);
    visit("founders", self.founders);
  }
};

struct VoteReply {
  bool pre_vote = false;
  Term asked_in{};  // The term of the request, as a pre-vote leaves the voter's own behind.
  bool granted = false;

  static void fields(auto& self, auto& visit) {
    visit("pre_vote", self.pre_vote);
    visit("asked_in", self.asked_in);
    visit("granted", self.granted);
  }
};

// Without entries, a heartbeat.
struct Append {
  std::int64_t serial = 0;  // Rises with each message of a leader, and comes back in the Ack.
  Position previous;
  std::vector<Entry> entries;
  Index commit{};

  static void fields(auto& self, auto& visit) {
    visit("serial", self.serial);
    visit("previous", self.previous);
    visit("entries", self.entries);
    visit("commit", self.commit);
  }
};

struct SnapshotChunk {
  std::int64_t serial = 0;
  Snapshot part;  // Its data is the bytes from `offset` on, or none in a heartbeat.
  std::uint64_t offset = 0;
  std::uint64_t total_size = 0;

  static void fields(auto& self, auto& visit) {
    visit("serial", self.serial);
    visit("part", self.part);
    visit("offset", self.offset);
    visit("total_size", self.total_size);
  }
};

// Answers an Append or a SnapshotChunk at once, and comes again when more is on disk.
struct Ack {
  std::int64_t serial = 0;
  Index synced{};                     // Up to here the sender's disk holds the leader's log.
  std::optional<Index> resend_after;  // The message did not fit the sender's log.

  static void fields(auto& self, auto& visit) {
    visit("serial", self.serial);
    visit("synced", self.synced);
    visit("resend_after", self.resend_after);
  }
};

// The leader has resigned in favour of the receiver, which stands without a pre-vote.
struct TakeOver {};

// Tells a learner where voters are that its settings may lack, for one of them may lead. Any node sends it.
struct Referral {
  Index as_of{};
  Amendments amendments;

  static void fields(auto& self, auto& visit) {
    visit("as_of", self.as_of);
    visit("amendments", self.amendments);
  }
};

struct Message {
  using Body = std::variant<VoteRequest, VoteReply, Append, SnapshotChunk, Ack, TakeOver, Referral>;

  Uuid cluster;  // A link made before the cluster formed cannot vouch for this.
  Term term{};
  Body body;

  bool is_reply() const { return std::holds_alternative<VoteReply>(body) || std::holds_alternative<Ack>(body); }

  static void fields(auto& self, auto& visit) {
    visit("cluster", self.cluster);
    visit("term", self.term);
    visit("body", self.body);
  }
};

Payload encode(const Message& message);
// Refuses what no Quorum would send, so that a Quorum need not check.
Result<Message> decode_message(const Bytes& bytes);

}  // namespace klog::raft
