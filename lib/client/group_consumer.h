#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "client/consumer.h"
#include "client/consumer_protocol.h"

namespace klog::client {

// For each partition, the offset of the next record to read.
using Positions = std::map<TopicPartition, Offset>;

struct Subscription {
  std::set<std::string> topics;                   // One that does not exist yet is waited for.
  std::function<bool(std::string_view)> matches;  // If set, also the topics that it accepts, but no internal ones.
  std::optional<Positions> ends;                  // If set, reading stops there, and other partitions are not read.
};

// A rebalance has ended, and has added these partitions, if any.
struct Assigned {
  PartitionSet partitions;
};

// No more records of these partitions will come. They stay this member's until the next poll(), which is the time to
// finish with them and commit. If they are `lost`, the group has dropped the member, and it is too late for that.
struct Revoked {
  PartitionSet partitions;
  bool lost = false;
};

using GroupEvent = std::variant<Fetched, Assigned, Revoked>;

// What a coordinator checks a commit against, in a transaction too.
struct GroupIdentity {
  std::string group_id;
  std::optional<Generation> generation;  // Nothing outside the group.
  std::string member_id;
  std::optional<std::string> instance_id;

  bool operator==(const GroupIdentity&) const = default;
};

// Reads its share of some topics as a member of the classic group `Settings::group_id`, from the group's offsets on.
// It heartbeats by itself, but leaves the group if news waits for poll() for longer than `max_poll_interval`.
// Threads: the loop only. Callbacks never run inside a call of ours, and must not destroy the consumer.
class GroupConsumer {
 public:
  // `on_ready` says that poll() or finished() may have news. It comes again only for newer news, so poll until empty.
  GroupConsumer(Runtime runtime, Settings settings, Callback<> on_ready);
  // Without close(), this is a crash to the group.
  ~GroupConsumer();

  // Joins the group, or joins it again with other topics.
  void subscribe(Subscription subscription);

  // The next event, or nothing if none is here yet. Under `auto_store`, a call stores the position after all records
  // that earlier calls gave. A partition without a commit starts with no records, to tell where it starts.
  // An error is about one partition, as with Consumer, or else it ends the membership and every later call repeats it.
  Result<std::optional<GroupEvent>> poll();

  // Sets what `auto_commit` commits next: now and then, before the partition is given up, and in close().
  // It does nothing to a partition that is not this member's.
  void store(const TopicPartition& partition, Offset next);
  // Commits take effect in order. `rebalance_in_progress` says that a partition is no longer this member's.
  void commit(Positions positions, Callback<Status> done);
  // The group's offsets for those partitions that have one, once no transaction is changing them. It needs no joining.
  void committed(PartitionSet partitions, Callback<Result<Positions>> done);
  // Drops what was fetched or stored, and reads its partitions again from the group's offsets, as after an abort.
  void rewind();
  // Makes the last automatic commit, whose outcome `done` gets, and leaves. A static member keeps its place instead.
  void close(Callback<Status> done);

  GroupIdentity identity() const;
  // The partitions that it holds, with those that it is about to give up.
  PartitionSet assignment() const;
  // Whether it is in the group, and knows of no rebalance.
  bool settled() const;
  // Whether it is settled, and poll() has given all records of its partitions up to their `ends`.
  bool finished() const;
  // Why each partition that cannot be read at the moment cannot.
  std::vector<Error> obstacles() const;

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace klog::client
