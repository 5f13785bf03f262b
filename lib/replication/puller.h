#pragma once

#include <map>
#include <memory>
#include <vector>

#include "config/broker_config.h"
#include "net/peer_dialer.h"
#include "replication/partition.h"

namespace klog::replication {

// The follower's end of a link: it copies all the partitions that one other broker leads. See messages.h.
// Threads: the loop only.
class Puller {
 public:
  // `self` must outlive the puller.
  Puller(Runtime runtime, const config::BrokerConfig& config, const net::Identity& self, BrokerEpoch own_epoch,
         const metadata::Broker& leader);

  BrokerEpoch leader_run() const { return leader_run_; }
  bool is_idle() const { return followed_.empty(); }

  // Starts from the partition's present leader epoch and end. It must be unfollowed before it is retired.
  void follow(Partition& partition);
  void unfollow(metadata::PartitionKey key);

 private:
  struct Stream {
    Partition* partition = nullptr;
    bool opened = false;  // The leader has been told of it.
    bool queued = false;
    Signal::Subscriber on_change;
  };

  void reopen_all();
  void receive(const Bytes& message);
  void give_up(Partition& partition, const Error& why);
  void enqueue(StreamId id);
  void pull();
  void keep_alive();

  Logger& logger_;
  Duration keep_alive_interval_;
  Duration silence_limit_;
  Duration silence_{};  // Counted in keep-alives, so that a stall of our own adds nothing.
  bool wants_answer_ = false;
  BrokerEpoch own_epoch_;
  BrokerEpoch leader_run_;

  struct Followed {
    Partition* partition = nullptr;
    std::optional<StreamId> stream;  // Empty while it waits to try again after a failure.
  };
  std::map<metadata::PartitionKey, Followed> followed_;
  std::map<StreamId, Stream> streams_;
  std::int64_t next_stream_ = 0;
  std::vector<StreamId> queue_;  // Streams that the leader should hear of.
  std::vector<StreamId> closed_;
  std::int64_t received_bytes_ = 0;

  Deferred pull_;
  Timer keep_alive_timer_;
  Timer retry_timer_;
  net::Dialer dialer_;
};

}  // namespace klog::replication
