#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "config/broker_config.h"
#include "net/peer.h"
#include "replication/pacer.h"
#include "replication/partition.h"

namespace klog::replication {

// The leader's end of a link: it streams to one follower all the partitions that it follows here. See messages.h.
// Threads: the loop only.
class Feed {
 public:
  struct Handlers {
    // Null for a partition that this broker does not host.
    std::move_only_function<std::shared_ptr<Partition>(metadata::PartitionKey)> find;
    Callback<> on_heard;
    Callback<> on_close;  // Destroys the feed.
  };

  Feed(Runtime runtime, const config::BrokerConfig& config, Pacer& pacer, std::unique_ptr<net::Link> link,
       Handlers handlers);

  // Metadata has changed: a stream that the follower opened ahead of it may start now.
  void retry_early_streams();

 private:
  struct Stream {
    std::shared_ptr<Partition> partition;
    Epoch epoch{};
    Offset next{};  // What the follower has not been sent.
    Offset sent_high_watermark = none_of<Offset>;
    Directions sent_directions;
    bool queued = false;
    bool owed_high_watermark = false;
    bool throttled = false;
    Signal::Subscriber on_change;

    bool is_live() const { return partition->check_leader(epoch) == ErrorCode::none; }
  };

  void receive(const Bytes& message);
  void open(const Pull::Open& request);
  void diverge(Push::Divergence divergence);
  void note_progress(const Pull::Progress& progress);
  void enqueue(StreamId id);
  void push();
  // Returns whether the stream has more to send right away.
  bool push_stream(StreamId id, Stream& stream);
  void push_high_watermarks();
  void hold_back(StreamId id);
  std::int64_t window() const {
    return window_size_ - (sent_bytes_ - received_bytes_) - (pending_reads_.use_count() - 1) * turn_size_;
  }

  Logger& logger_;
  Pacer& pacer_;
  std::int64_t window_size_;
  std::int64_t turn_size_;
  std::unique_ptr<net::Link> link_;
  Handlers handlers_;

  BrokerEpoch follower_epoch_ = none_of<BrokerEpoch>;
  std::map<StreamId, Stream> streams_;
  std::map<StreamId, Pull::Open> early_;  // Of followers whose metadata is ahead of this broker's.
  std::deque<StreamId> queue_;            // Streams that have changed, served in turn.
  std::set<StreamId> unreadable_;         // Tried again at each of the follower's keep-alives.
  std::int64_t sent_bytes_ = 0, received_bytes_ = 0;
  // Each read that completes later holds a copy, and with it a turn's worth of the window. So no more is brought from
  // the disk than can be sent.
  std::shared_ptr<char> pending_reads_ = std::make_shared<char>();
  Push outgoing_;
  Deferred push_;
  Timer high_watermark_timer_;
  std::vector<StreamId> stale_high_watermarks_;
  Timer throttle_timer_;
  std::vector<StreamId> throttled_;
  Lifetime lifetime_;
};

}  // namespace klog::replication
