#pragma once

#include "client/group_consumer.h"
#include "client/loop_thread.h"

namespace klog::client {

// GroupConsumer for an ordinary thread. Heartbeats and automatic commits go on while the caller is busy.
// Threads: one caller at a time, but any number of store(). Never the loop thread.
class BlockingGroupConsumer {
 public:
  BlockingGroupConsumer(LoopThread& thread, Settings settings);
  ~BlockingGroupConsumer();

  void subscribe(Subscription subscription);
  // Nothing if `limit` passes first, or the consumer has finished. When interrupted it fails even with records at hand.
  Result<std::optional<GroupEvent>> poll(Duration limit = forever);
  void store(TopicPartition partition, Offset next);
  Result<Positions> committed(PartitionSet partitions);
  void rewind();
  // These two cannot be interrupted, so that the caller always learns what was committed.
  Status commit(Positions positions);
  Status close();

  GroupIdentity identity() const;
  bool settled() const;
  bool finished() const;
  std::vector<Error> obstacles() const;

 private:
  template <class Question>
  auto inquire(Question question) const;
  Status see_through(Callback<Callback<Status>> start);

  LoopThread& thread_;
  std::unique_ptr<GroupConsumer> consumer_;  // The loop's.
  bool ready_ = false;                       // Under the lock.
};

}  // namespace klog::client
