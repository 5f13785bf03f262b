// What `klog pipe` does: each batch of input goes through a command, and its output and its offsets commit together.
#pragma once

#include <atomic>

#include "tools/pipe_transform.h"

namespace klog::tools {

struct PipeJob {
  std::string source, destination;
  std::vector<std::string> command;
  bool json = false;
  bool stop_at_end = false;
};

// Threads: stop() from any, the rest from one.
class PipeRun {
 public:
  // The settings name the group and the transactional id.
  PipeRun(client::Settings settings, PipeJob job);

  // Until the end, a failure or stop().
  Status run();
  // The first call lets the batch at hand finish. A second gives up waiting for the cluster.
  void stop();

  // "5 records were read and 3 written, in 1 transaction"
  std::string outcome() const;

 private:
  Status connect();
  Status pump();
  Status deliver(std::span<const client::OutgoingRecord> records, const client::Positions& next);
  Status transact(std::span<const client::OutgoingRecord> records, const client::Positions& next);

  const client::Settings settings_;
  const PipeJob job_;
  std::int64_t read_ = 0, written_ = 0, transactions_ = 0;  // Of what has committed.

  std::atomic<int> stops_ = 0;
  std::atomic<bool> connected_ = false;
  client::LoopThread reading_, writing_;  // Apart, so that a stop ends a wait for input but not a commit.
  PipeSource source_;
  PipeTransform transform_;
  client::BlockingProducer producer_;
  client::BlockingAdmin writers_admin_;
};

}  // namespace klog::tools
