#pragma once

#include <deque>
#include <map>

#include "tiered/parts.h"
#include "tiered/setback.h"

namespace klog::tiered {

// Keeps the tiers of the partitions that this broker leads. For each it takes one step at a time: it restores a log
// that lacks the tier's end, trims the tier to the log's start, gets a revision, or uploads a segment under that.
// Threads: the loop only.
class Archiver {
 public:
  static constexpr std::size_t width = 3;

  struct Handlers {
    std::function<void(metadata::PartitionKey)> on_restored;  // Answer as for a change of its metadata.
    std::function<void(metadata::PartitionKey)> on_litter;    // An upload has outlasted the leadership.
  };
  struct Standing {
    const replication::Partition* partition;
    std::optional<std::string> obstacle;  // Why its uploads are behind, if they are.
  };

  Archiver(Parts parts, Handlers handlers);

  // After Replicas::apply().
  void follow(const metadata::Changes& changes);
  // Of the tiered partitions that this broker leads. It lasts only until the loop's next event.
  std::vector<Standing> survey() const;

 private:
  // One leader epoch of one partition.
  struct Duty {
    metadata::PartitionKey key;
    std::shared_ptr<replication::Partition> partition;
    Epoch epoch{};
    metadata::Revision spent{};        // No name is written twice, since a try that failed may still land.
    bool busy = false;                 // With the controller, with the store, or in the queue for that.
    std::optional<Offset> damaged;     // The upload from here failed on the local file, and is not tried again.
    std::optional<Instant> due_since;  // It has had something to transfer since then.
    std::optional<Error> trouble;
    replication::Signal::Subscriber on_change;
    Lifetime lifetime;
  };

  const metadata::Tier& tier_of(const Duty& duty) const { return parts_.control.image().tier(duty.key); }
  void assign(metadata::PartitionKey key);
  void step(Duty& duty);
  void finish_step(Duty& duty);
  std::optional<Offset> next_upload(const Duty& duty) const;
  void admit();
  void begin_transfer(Duty& duty);
  void transfer(Duty& duty, auto job, auto done);
  void upload(Duty& duty, Offset from);
  void restore(Duty& duty);
  void alter(Duty& duty, Offset start, std::optional<metadata::RemoteSegment> added = std::nullopt);
  void call(Duty& duty, const controller::AlterTier& request);
  void stumble(Duty& duty, const Error& error);
  void expire();

  Parts parts_;
  Handlers handlers_;
  std::map<metadata::PartitionKey, Duty> duties_;
  std::deque<Callback<>> queue_;  // For the store.
  std::size_t running_ = 0;
  std::optional<Error> outage_;  // Since the last upload.
  Setback setback_;
  Timer retention_;
  Lifetime lifetime_;
};

}  // namespace klog::tiered
