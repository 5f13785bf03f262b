#pragma once

#include "client/assignors.h"
#include "client/coordinator_link.h"
#include "client/group_consumer.h"
#include "protocol/messages/join_group.h"

namespace klog::client {

// One member's side of the classic protocol: joining, leading, heartbeats and leaving. It watches the topics for
// changes that call for a rebalance, but joins only when told to, because partitions may have to be given up first.
// Threads: the loop only. Callbacks never run inside a call, and must not destroy this.
class Membership {
 public:
  struct Events {
    Callback<PartitionSet> on_share;  // A join has ended.
    Callback<Error> on_dropped;       // The group has gone on without this member.
    Callback<Error> on_failure;       // It is no use to go on.
    Callback<> on_change;             // wants_join() or in_touch() may have become true.
  };

  // The settings and the link must outlive this.
  Membership(Runtime runtime, const Settings& settings, CoordinatorLink& link, Events events);

  void subscribe(std::set<std::string> topics, std::function<bool(std::string_view)> matches);
  void want_join() { wanted_ = true; }
  // `owned` is what the member goes on reading meanwhile.
  void join(PartitionSet owned);
  // Ends joining and heartbeats. The identity stays, for a last commit.
  void halt();
  // One attempt: if it fails, the session runs out instead. That of a static member always has to.
  void leave(std::string reason, Callback<> done);
  // Whether the code, in an answer to the present identity, says that the member was dropped. It then starts afresh.
  bool drops_us(const Error& error);

  const GroupIdentity& identity() const { return identity_; }
  bool wants_join() const { return wanted_ && topics_ && !joining(); }
  bool joining() const { return state_ == State::joining; }
  bool settled() const { return state_ == State::stable && !wanted_; }
  // Whether the coordinator has answered within the session. If not, the partitions may be somebody else's by now.
  bool in_touch() const;

 private:
  enum class State : std::uint8_t { outside, joining, stable };
  using Step = void (Membership::*)();

  void look_at_topics();
  void use_topics(const PartitionCounts& counts, std::set<std::string> matching);
  void send_join();
  void on_joined(const protocol::JoinGroupResponse& answer);
  void lead(Assignor assignor, std::vector<GroupMember> members, bool keep_shares);
  void send_sync(Assignor assignor, const Shares& shares);
  void send_heartbeat();
  void await_heartbeat();
  void setback(const Error& error, Step again);
  Status bear(const Error& error, std::optional<Instant>& failing_since);

  Runtime runtime_;
  const Settings& settings_;
  CoordinatorLink& link_;
  Events events_;

  std::set<std::string> named_;
  std::function<bool(std::string_view)> matches_;
  std::optional<std::set<std::string>> topics_;  // Nothing until they have been matched.
  PartitionCounts led_;                          // Of all members' topics, as this member shared them out.
  std::optional<Instant> blind_since_;
  Timer next_look_;
  Lifetime look_;

  State state_ = State::outside;
  bool wanted_ = false;
  GroupIdentity identity_;
  PartitionSet owned_;
  StickyMemory memory_;
  Instant last_heard_;
  std::optional<Instant> failing_since_;
  Backoff backoff_;
  Timer next_step_;
  Lifetime step_;
};

}  // namespace klog::client
