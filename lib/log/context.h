// What the logs of one Store share.
// Threads: the loop only.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "base/uuid.h"
#include "log/cache.h"
#include "log/index.h"
#include "log/space.h"
#include "runtime/runtime.h"

namespace klog::log {

struct StoreOptions {
  std::string directory;  // It exists.
  // Whether the last run ended with a close() that went well. If so, a torn tail is damage.
  bool stopped_cleanly = false;
  // Called once, and never from inside a call. Writes fail from then on: stop, and start again as unclean.
  Callback<const Error&> on_fatal;

  Duration checkpoint_interval = 60s;
  Duration high_watermark_interval = 5s;
  Duration producer_expiry = 24h;
  Duration retention_interval = 5min;
  Duration cleaner_backoff = 15s;
  Duration scrub_interval = 24h;
  std::int64_t scrub_bytes_per_second = 0;  // 0 never scrubs.
  std::uint64_t most_kept_free = 0;

  std::size_t max_open_files = 0;  // 0 takes a quarter of the process's descriptors.
  std::size_t max_index_bytes = 32 << 20;
  std::size_t max_tail_bytes = 64 << 20;  // Of batches kept in memory for followers.
  std::size_t max_cleaner_bytes = 128 << 20;
};

// The one timer of a Store. It runs only while some chore is due.
class Agenda {
 public:
  enum class Chore : std::uint8_t {
    flush,
    save_high_watermarks,
    checkpoint,
    expire_producers,
    retain,
    retain_later,
    clean
  };

  Agenda(Clock& clock, Callback<Chore> run) : clock_{clock}, timer_{clock}, run_{std::move(run)} {}

  // Has the chore run after `delay`, unless it is due anyway. Cheap enough for every append.
  void within(Chore chore, Duration delay) {
    if (!due_[std::to_underlying(chore)]) by(chore, clock_.now() + delay);
  }
  // Has the chore run at `when`, unless it is due earlier.
  void by(Chore chore, Instant when);
  // Drops all chores, present and future.
  void stop();

 private:
  void ring();
  void wind();

  Clock& clock_;
  Timer timer_;
  Callback<Chore> run_;
  std::array<std::optional<Instant>, 7> due_;
  bool stopped_ = false;
};

// Admits a few tasks at a time to a lane, because each holds files open until it is done.
class Turnstile {
 public:
  explicit Turnstile(std::size_t limit) : free_{limit} {}

  // `start` says whether it started something. If so, that calls leave() when it ends.
  void enter(std::move_only_function<bool()> start);
  void leave();

 private:
  void admit();

  std::size_t free_;
  std::deque<std::move_only_function<bool()>> waiting_;
};

using LogKey = std::pair<TopicId, PartitionId>;

// The first that was found in a log.
struct Damage {
  TopicPartition name;
  Error error;  // Names the file and the position.
  Offset high_watermark{};
};

struct Context {
  Context(Runtime runtime, StoreOptions options, Callback<Agenda::Chore> run_chore);

  // Records an error after which the disk cannot be trusted, and returns it.
  std::unexpected<Error> fatal(Error error);
  void note_damage(LogKey key, Damage damage);
  // The last close of a deleted file can take long, so a worker does it.
  void close_later(std::shared_ptr<File> file) {
    runtime.workers.submit(Workers::Lane::disk, [file = std::move(file)] {}, [] {});
  }
  Turnstile& turnstile(Workers::Lane lane) { return lane == Workers::Lane::commit ? commits : checkpoints; }

  Runtime runtime;
  StoreOptions options;
  Cache<File> files;
  Cache<const PerIndex<std::string>> indexes;
  std::size_t tail_bytes = 0;
  Agenda agenda;
  Turnstile commits{16}, checkpoints{2}, reads{4};
  Space space;
  std::map<LogKey, Damage> damaged;
  Callback<> on_damage = [] {};
  std::optional<Error> failure;
  Callback<> after_flush;  // For a Store that is closing: a flush has ended, or the disk has failed.
  Lifetime lifetime;
};

}  // namespace klog::log
