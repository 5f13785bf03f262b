#pragma once

#include <map>
#include <memory>
#include <vector>

#include "log/log.h"

namespace klog::log {

class Cleaner;
class Scrubber;
struct Bounds;
struct HighWatermarks;

// The partitions of one data directory, each in `TOPIC-PARTITION/`. It also keeps `high-watermarks` there, and for a
// moment `*.deleted` and `salvaging/`. It moves damaged partitions to `*.damaged` and `*.original`, and those of
// no known topic to `*.stray`. All other names are left alone. The caller holds the directory's lock.
// Destroying it without close() is like a crash: nothing is lost but the proof of it.
// Threads: the loop only.
class Store {
 public:
  // Recovers every partition, and blocks meanwhile. One that is too damaged to open is among damaged(), without a Log.
  // Logs have the default settings until they are configured, and are not cleaned before that.
  static Result<std::unique_ptr<Store>> open(Runtime runtime, StoreOptions options);
  ~Store();

  // Whether open() found every partition that held committed records when the Store was last closed.
  bool is_whole() const { return whole_; }

  // Null if there is none. A Log stays where it is until it is removed.
  Log* find(TopicId topic, PartitionId partition) const;
  // In the order of topic id and partition.
  std::vector<Log*> logs() const;

  // An empty log, which must not exist yet. One of the same name and another topic id is removed first: its topic was
  // deleted. Fails with `invalid_topic_exception` for a name that Kafka does not allow.
  Result<Log*> create(TopicId topic, const TopicPartition& name, const config::TopicConfig& config);
  // Destroys the Log, if there is one; a worker deletes its files. After a power cut it may be back, so whoever opens
  // the Store removes the logs that it does not want.
  Status remove(TopicId topic, PartitionId partition);

  // The partitions in whose files damage was found, and that are not dealt with yet. `watcher` hears of each new one.
  const std::map<LogKey, Damage>& damaged() const { return context_.damaged; }
  void watch_damage(Callback<> watcher) { context_.on_damage = std::move(watcher); }
  // Destroys a damaged partition's Log, and moves its files to the path that it returns. A new one can then be created.
  Result<std::string> quarantine(LogKey key);
  Status delete_quarantined(const std::string& path) { return discard_path(path); }
  // Replaces it with one of the batches that are sound, and keeps the old files too. Blocks. It may be tried again
  // after `no_space`; any other failure is fatal.
  Status salvage(LogKey key, Epoch leader_epoch);
  bool has_room_to_salvage(LogKey key) const;

  // Makes everything durable. If `done` is told of no error, the stop was clean. No log may be changed after this.
  void close(Callback<Status> done);

 private:
  using Key = LogKey;

  Store(Runtime runtime, StoreOptions options);

  Status load();
  Status finish_salvages();
  Status replace_by_salvage(Key key, const Damage& damage, const Bounds& bounds);
  Status load_partition(const TopicPartition& name, const HighWatermarks& saved);
  Result<std::optional<TopicId>> identify(const TopicPartition& name);
  Log* add(std::unique_ptr<Log> log);
  void destroy(Key key);
  Status discard(const TopicPartition& name);
  Status discard_path(const std::string& doomed);
  Status set_aside(const TopicPartition& name);
  void delete_later(std::string path);
  void run(Agenda::Chore chore);
  HighWatermarks high_watermarks() const;
  void save_high_watermarks(Callback<> done);
  void continue_closing();
  std::string path_of(std::string_view name) const;
  std::string path_of(const TopicPartition& name) const;

  Context context_;
  std::map<Key, std::unique_ptr<Log>> logs_;
  std::map<TopicPartition, Key> keys_;
  std::unique_ptr<Cleaner> cleaner_;
  std::unique_ptr<Scrubber> scrubber_;
  bool whole_ = true;
  Timestamp next_idle_round_{};  // Of retention.
  Callback<Status> on_closed_;
  std::vector<Key> closing_;  // The logs that close() still waits for.
  Deferred check_closing_;
};

}  // namespace klog::log
