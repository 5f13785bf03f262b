// What a follower and a leader say to each other, on one link for all the partitions that they share.
//
// The follower opens a stream for each partition by saying where its log ends. If that lies on the leader's log, the
// leader sends whatever comes after it, now and in future, as far as the follower's window allows. So a record reaches
// a follower in one trip, and a partition that does not change is never named again.
//
// These go between nodes, so a new field takes a Tag.
#pragma once

#include <optional>
#include <vector>

#include "log/export.h"
#include "log/types.h"
#include "metadata/records.h"
#include "protocol/fields.h"
#include "runtime/payload.h"

namespace klog::replication {

// Chosen by the follower and never used twice on a link, so that what was in flight for a closed stream is ignored.
enum class StreamId : std::int64_t {};

// What a leader tells its followers about the front of the log, and asks of them.
struct Directions {
  Offset start{};
  Offset cleaned{};             // By the leader.
  Offset cleaned_everywhere{};  // By every replica, so that tombstones below it may go.
  std::int64_t order = 0;       // Counts the requests, in this leader epoch, to compact now.
  Offset order_end{};
  std::int64_t roll_call = 0;  // Counts the times, in this leader epoch, that it has asked who still follows.
  bool syncs = false;          // It counts only what is on disk, whatever a follower's own settings say.

  bool operator==(const Directions&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("start", self.start);
    visit("cleaned", self.cleaned);
    visit("cleaned_everywhere", self.cleaned_everywhere);
    visit("order", self.order);
    visit("order_end", self.order_end);
    visit("roll_call", self.roll_call, protocol::Tag{0});
    visit("syncs", self.syncs, protocol::Tag{1});
  }
};

// How far a replica has come with that, durably.
struct Standing {
  Offset start{};
  Offset cleaned{};
  std::int64_t order = 0;  // The last that it has carried out, or failed to.
  bool order_failed = false;
  std::int64_t roll_call = 0;  // The last that it has heard.

  bool operator==(const Standing&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("start", self.start);
    visit("cleaned", self.cleaned);
    visit("order", self.order);
    visit("order_failed", self.order_failed);
    visit("roll_call", self.roll_call, protocol::Tag{0});
  }
};

// From the follower.
struct Pull {
  struct Open {
    StreamId stream{};
    metadata::PartitionKey key;
    Epoch leader_epoch{};
    std::optional<Epoch> last_batch_epoch;
    Offset end{}, synced{};
    Standing standing;

    static void fields(auto& self, auto& visit) {
      visit("stream", self.stream);
      visit("key", self.key);
      visit("leader_epoch", self.leader_epoch);
      visit("last_batch_epoch", self.last_batch_epoch);
      visit("end", self.end);
      visit("synced", self.synced);
      visit("standing", self.standing, protocol::Tag{0});
    }
  };
  struct Progress {
    StreamId stream{};
    Offset end{}, synced{};
    Standing standing;

    static void fields(auto& self, auto& visit) {
      visit("stream", self.stream);
      visit("end", self.end);
      visit("synced", self.synced);
      visit("standing", self.standing, protocol::Tag{0});
    }
  };

  BrokerEpoch broker_epoch{};
  std::int64_t received_bytes = 0;  // Of batches, since the link came up. This moves the window.
  std::vector<StreamId> closed;
  std::vector<Open> opened;
  std::vector<Progress> progress;
  bool wants_answer = false;  // Even an empty one.

  static void fields(auto& self, auto& visit) {
    visit("broker_epoch", self.broker_epoch);
    visit("received_bytes", self.received_bytes);
    visit("closed", self.closed);
    visit("opened", self.opened);
    visit("progress", self.progress);
    visit("wants_answer", self.wants_answer);
  }
};

// From the leader.
struct Push {
  struct Data {
    StreamId stream{};
    Offset high_watermark{};
    Payload batches;  // Whole ones, or none.
    Directions directions;
    std::vector<log::Seal> seals;

    static void fields(auto& self, auto& visit) {
      visit("stream", self.stream);
      visit("high_watermark", self.high_watermark);
      visit("batches", self.batches);
      visit("directions", self.directions, protocol::Tag{0});
      visit("seals", self.seals, protocol::Tag{1});
    }
  };
  // Ends a stream whose follower is not on the leader's log. It cuts its own and opens another.
  struct Divergence {
    StreamId stream{};
    // The leader's largest epoch up to the follower's last, which ends at `offset`. Without one, the two logs have
    // nothing in common, and the follower starts afresh at `offset`.
    std::optional<Epoch> epoch;
    Offset offset{};
    log::Prelude prelude;  // For one that starts afresh.

    static void fields(auto& self, auto& visit) {
      visit("stream", self.stream);
      visit("epoch", self.epoch);
      visit("offset", self.offset);
      visit("history", self.prelude.epochs, protocol::Tag{0});
      visit("start", self.prelude.start, protocol::Tag{1});
      visit("producers", self.prelude.producers, protocol::Tag{2});
    }
  };

  std::vector<Data> data;
  std::vector<Divergence> diverged;

  static void fields(auto& self, auto& visit) {
    visit("data", self.data);
    visit("diverged", self.diverged);
  }
};

Payload encode(const Pull& pull);
Payload encode(const Push& push);
Result<Pull> decode_pull(const Bytes& message);
Result<Push> decode_push(const Bytes& message);

}  // namespace klog::replication
