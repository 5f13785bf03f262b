#pragma once

#include <set>

#include "client/blocking.h"

namespace klog::tools {

// What one transaction of a pipe takes in.
struct InputBatch {
  std::vector<client::Fetched> parts;
  client::Positions next;  // After the parts. It may also move past markers and aborted records alone.
  std::size_t records = 0;
};

// Reads a topic in batches, from the offsets of `Settings::group_id` on. It does not join the group: the transactional
// id keeps other copies out, and so a restart waits for no session to end.
// Threads: one. The thread and the settings must outlive it.
class PipeSource {
 public:
  PipeSource(client::LoopThread& thread, const client::Settings& settings, std::string topic, bool stop_at_end);

  // Refuses a topic that is missing, or a group that has members. It changes nothing.
  Status check();
  // Only once the pipe's last transaction has ended.
  Status start();
  // Waits for input, and gives what is at hand, up to `max_poll_records`. Every few seconds without any it gives an
  // empty batch, and at the end nothing.
  Result<std::optional<InputBatch>> next();
  // Call it after a transaction has taken its offsets: those of a topic that is gone would skip records of its
  // successor.
  Status check_same_topic(client::BlockingAdmin& admin) const;
  // The group's offsets, once all batches that were given are committed.
  const client::Positions& positions() const { return positions_; }

 private:
  Status add_new_partitions();
  void take_rest(InputBatch& batch, std::size_t& bytes);

  client::LoopThread& thread_;
  const client::Settings& settings_;
  std::string topic_;
  TopicId topic_id_;
  bool stop_at_end_;
  client::BlockingAdmin admin_;
  client::BlockingConsumer consumer_;
  std::map<TopicPartition, client::Assignment> places_;  // Each start is past all that poll() has given.
  client::Positions positions_;
  client::Deadline next_look_{Duration{}};  // For new partitions.
  std::optional<client::Fetched> rest_;     // What no batch has taken yet.
  std::set<TopicPartition> behind_;         // More of these is on its way.
};

}  // namespace klog::tools
