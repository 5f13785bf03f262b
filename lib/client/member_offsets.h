#pragma once

#include <deque>

#include "client/membership.h"

namespace klog::client {

// A member's commits and its questions about the group's offsets. Each is retried until `timeout`.
// Threads: the loop only. Callbacks never run inside a call, and must not destroy this.
class MemberOffsets {
 public:
  // `holds` says whether a partition is still the member's. `on_dropped` tells of a commit that was refused because
  // the member is no longer in the group. All that it is given must outlive it.
  MemberOffsets(Runtime runtime, const Settings& settings, CoordinatorLink& link, Membership& membership,
                std::function<bool(const TopicPartition&)> holds, Callback<Error> on_dropped);

  // One at a time, so that a retry never undoes a later commit, and none while the member is joining.
  void commit(Positions positions, Callback<Status> done);
  // To be called when a join has ended.
  void resume() { turn_.request(); }
  bool committing() const { return !commits_.empty(); }

  void fetch(PartitionSet partitions, Callback<Result<Positions>> done);

 private:
  struct Commit {
    Positions positions;
    Callback<Status> done;
    std::optional<Instant> first_sent;
  };
  struct Question;

  void send_commit();
  void on_commit_refused(const Error& error, const GroupIdentity& sent_as);
  void finish_commit(Status outcome);
  Error not_ours() const;
  void ask(const std::shared_ptr<Question>& question);

  Runtime runtime_;
  const Settings& settings_;
  CoordinatorLink& link_;
  Membership& membership_;
  std::function<bool(const TopicPartition&)> holds_;
  Callback<Error> on_dropped_;
  std::deque<Commit> commits_;
  bool sending_ = false;
  Backoff backoff_;
  Timer pause_;
  Deferred turn_;
  Lifetime lifetime_;
};

}  // namespace klog::client
