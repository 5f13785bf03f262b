// What the log is made of. These go to disk and over the wire, so plain fields never change.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>

#include "base/address.h"
#include "base/bytes.h"
#include "protocol/fields.h"
#include "raft/types.h"

namespace klog::raft {

// What a node must understand to follow a log. A cluster is founded at its founder's level.
inline constexpr std::int16_t newest_feature_level = 1;

// A node with the disk that it has now. With another disk it is somebody else, who has promised nothing.
struct Replica {
  NodeId node{};
  Uuid directory;
};

// How operators have changed the list of voters that the settings give.
struct Amendments {
  std::map<NodeId, Address> added;  // Or moved.
  std::set<NodeId> removed;

  std::map<NodeId, Address> applied_to(std::map<NodeId, Address> listed) const {
    for (const auto& [node, address] : added) listed[node] = address;
    for (const NodeId node : removed) listed.erase(node);
    return listed;
  }

  bool operator==(const Amendments&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("added", self.added);
    visit("removed", self.removed);
  }
};

// The first entry of every log holds one, and so does each change of voters. It counts from when it is appended.
struct Membership {
  Uuid cluster;
  std::int16_t feature_level = newest_feature_level;
  std::map<NodeId, Uuid> voters;  // With their directories.
  std::optional<Amendments> amendments;

  bool has(const Replica& replica) const {
    const auto voter = voters.find(replica.node);
    return voter != voters.end() && voter->second == replica.directory;
  }
  std::size_t majority() const { return voters.size() / 2 + 1; }

  bool operator==(const Membership&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("cluster", self.cluster);
    visit("feature_level", self.feature_level);
    visit("voters", self.voters);
    visit("amendments", self.amendments, protocol::Tag{0});
  }
};

// The state machine's data, or a membership, or neither: the entry with which a leader opens its term.
struct Entry {
  Term term{};
  Bytes data;
  std::optional<Membership> membership;

  // Roughly what it takes to store or send.
  std::size_t weight() const { return data.size() + 32; }

  bool operator==(const Entry&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("term", self.term);
    visit("data", self.data);
    visit("membership", self.membership);
  }
};

// Names an entry. Of two logs, the one that ends at the greater position is the more up to date.
struct Position {
  Term term{};
  Index index{};

  auto operator<=>(const Position&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("term", self.term);
    visit("index", self.index);
  }
};

// Stands for all entries up to `last`.
struct Snapshot {
  Position last;
  Membership membership;
  Bytes data;

  static void fields(auto& self, auto& visit) {
    visit("last", self.last);
    visit("membership", self.membership);
    visit("data", self.data);
  }
};

struct Ballot {
  Term term{};
  std::optional<NodeId> vote;

  bool operator==(const Ballot&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("term", self.term);
    visit("vote", self.vote);
  }
};

// One atomic change to what a node keeps on disk. All that it keeps is also one Write: the sum of them.
struct Write {
  Ballot ballot;
  Index commit{};                    // Never needed for safety. It lets a restart apply entries without a leader.
  std::optional<Snapshot> snapshot;  // If given, this write replaces all earlier ones.
  Index first{1};                    // The index of entries[0]. What was stored from here on is void.
  std::vector<Entry> entries;

  static void fields(auto& self, auto& visit) {
    visit("ballot", self.ballot);
    visit("commit", self.commit);
    visit("snapshot", self.snapshot);
    visit("first", self.first);
    visit("entries", self.entries);
  }
};

}  // namespace klog::raft
