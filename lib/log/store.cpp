#include "log/store.h"

#include <algorithm>

#include "base/strings.h"
#include "log/cleaner.h"
#include "log/names.h"
#include "log/retention.h"
#include "log/salvage.h"
#include "log/scrubber.h"
#include "log/state_files.h"

namespace klog::log {
namespace {

constexpr std::string_view deleted_suffix = ".deleted", salvage_directory = "salvaging";

bool is_deleted(std::string_view name) {
  return name.ends_with(deleted_suffix) && Uuid::parse(name.substr(0, name.size() - deleted_suffix.size()));
}

// A name beside the partition's own, that fits however long that is.
std::string name_beside(const TopicPartition& name, Uuid mark, std::string_view suffix) {
  return fmt::format("{:.200}-{}.{}{}", name.topic, name.partition, mark, suffix);
}

Error with_way_out(Error error, std::string_view directory) {
  if (error.code != ErrorCode::corrupt_message) return error;
  error.fix = fmt::format("restore it from a copy, or move {} away to have the partition fetched from another replica",
                          directory);
  return error;
}

}  // namespace

Store::Store(Runtime runtime, StoreOptions options)
    : context_{runtime, std::move(options), [this](Agenda::Chore chore) { run(chore); }},
      cleaner_{std::make_unique<Cleaner>(context_)},
      scrubber_{std::make_unique<Scrubber>(context_, logs_)},
      check_closing_{runtime.clock, [this] { continue_closing(); }} {}

Store::~Store() = default;

Result<std::unique_ptr<Store>> Store::open(Runtime runtime, StoreOptions options) {
  std::unique_ptr<Store> store{new Store{runtime, std::move(options)}};
  KLOG_TRY(store->load());
  return store;
}

Status Store::load() {
  Disk& disk = context_.runtime.disk;
  auto saved = read_state<HighWatermarks>(disk, path_of(high_watermarks_name));
  if (!saved) {
    if (saved.error().code == ErrorCode::unsupported_version) return fail(saved.error());
    if (saved.error().code != ErrorCode::not_found) context_.runtime.logger.warn("{}; doing without it", saved.error());
    saved = HighWatermarks{};
    whole_ = false;
  }

  KLOG_TRY(finish_salvages());
  const auto entries = KLOG_TRY(disk.list(context_.options.directory));
  for (const Disk::Entry& entry : entries) {
    if (!entry.is_directory) continue;
    if (is_deleted(entry.name)) delete_later(path_of(entry.name));
    const auto name = parse_directory_name(entry.name);
    if (!name) continue;
    if (const Status loaded = load_partition(*name, *saved); !loaded) {
      return fail(with_way_out(loaded.error(), path_of(entry.name)));
    }
  }
  for (const auto& [key, offset] : saved->offsets) whole_ &= logs_.contains(key);
  // A log that lost its tail will fill those offsets again, and the old high watermark must not then cover them.
  if (saved->offsets == high_watermarks().offsets) return {};
  return disk.replace_file(path_of(high_watermarks_name), encode_state(high_watermarks()));
}

Status Store::load_partition(const TopicPartition& name, const HighWatermarks& saved) {
  const auto topic = KLOG_TRY(identify(name));
  if (!topic) return {};
  const Key key{*topic, name.partition};
  if (const Log* twin = find(*topic, name.partition)) {
    return fail(
        ErrorCode::kafka_storage_error,
        fmt::format("{} and {} hold the same partition of topic {}", path_of(twin->name()), path_of(name), *topic),
        "move the copy out of the data directory");
  }
  auto log = std::make_unique<Log>(context_, *topic, name, config::TopicConfig{});
  const Offset high_watermark = saved.offsets.contains(key) ? saved.offsets.at(key) : Offset{0};
  Status opened = log->open(high_watermark);
  if (opened) add(std::move(log));
  if (opened || opened.error().code != ErrorCode::corrupt_message) return opened;
  context_.note_damage(key, {name, opened.error(), high_watermark});
  keys_.emplace(name, key);
  whole_ = false;
  return {};
}

// Nothing if the directory is not a partition of ours, or if a power cut came before its first sync.
Result<std::optional<TopicId>> Store::identify(const TopicPartition& name) {
  Disk& disk = context_.runtime.disk;
  const std::string directory = path_of(name), path = join(directory, identity_name);
  const auto identity = read_state<Identity>(disk, path);
  if (identity) return identity->topic;
  const bool missing = identity.error().code == ErrorCode::not_found;
  if (!missing && identity.error().code != ErrorCode::corrupt_message) return fail(identity.error());

  if (const auto checkpoint = read_state<Checkpoint>(disk, join(directory, checkpoint_name))) {
    context_.runtime.logger.warn("{}; restoring it from the checkpoint", identity.error());
    KLOG_TRY(disk.replace_file(path, encode_state(Identity{checkpoint->topic})));
    return checkpoint->topic;
  }
  if (missing) return std::nullopt;
  if (context_.options.stopped_cleanly) return fail(identity.error());

  const Bytes content = KLOG_TRY(disk.read_file(path));
  const bool never_synced = content.size() < encode_state(Identity{}).size();
  KLOG_TRY(never_synced ? discard(name) : set_aside(name));
  return std::nullopt;
}

Log* Store::add(std::unique_ptr<Log> log) {
  const Key key{log->topic_id(), log->name().partition};
  keys_.emplace(log->name(), key);
  return logs_.emplace(key, std::move(log)).first->second.get();
}

Log* Store::find(TopicId topic, PartitionId partition) const {
  const auto found = logs_.find({topic, partition});
  return found == logs_.end() ? nullptr : found->second.get();
}

std::vector<Log*> Store::logs() const {
  std::vector<Log*> all;
  for (const auto& [key, log] : logs_) all.push_back(log.get());
  return all;
}

Result<Log*> Store::create(TopicId topic, const TopicPartition& name, const config::TopicConfig& config) {
  if (context_.failure) return fail(*context_.failure);
  KLOG_ASSERT(!find(topic, name.partition), name, topic);
  if (!is_safe(name)) {
    return fail(ErrorCode::invalid_topic_exception,
                fmt::format("topic {} cannot have a directory for partition {}", quote(name.topic), name.partition),
                "use up to 249 letters, digits, '.', '_' and '-'");
  }
  if (const auto older = keys_.find(name); older != keys_.end()) {
    KLOG_TRY(remove(older->second.first, name.partition));
  } else if (const auto in_the_way = context_.runtime.disk.list(path_of(name)); in_the_way && !in_the_way->empty()) {
    KLOG_TRY(set_aside(name));
  }

  auto log = std::make_unique<Log>(context_, topic, name, config);
  if (const Status created = log->create(); !created) {
    std::ignore = discard(name);  // If even that fails, the next attempt sets it aside.
    return fail(created.error());
  }
  log->configure(config);
  return add(std::move(log));
}

Status Store::remove(TopicId topic, PartitionId partition) {
  if (context_.failure) return fail(*context_.failure);
  const Key key{topic, partition};
  const Log* const log = find(topic, partition);
  if (!log && !context_.damaged.contains(key)) return {};
  const TopicPartition name = log ? log->name() : context_.damaged.at(key).name;
  destroy(key);
  KLOG_TRY(discard(name));
  keys_.erase(name);
  context_.damaged.erase(key);
  return {};
}

void Store::destroy(Key key) {
  if (const auto log = logs_.extract(key)) cleaner_->forget(*log.mapped());
  context_.agenda.within(Agenda::Chore::save_high_watermarks, context_.options.high_watermark_interval);
}

Result<std::string> Store::quarantine(Key key) {
  const TopicPartition name = context_.damaged.at(key).name;
  std::string kept = path_of(name_beside(name, Uuid::random(context_.runtime.random), ".damaged"));
  destroy(key);
  KLOG_TRY(context_.runtime.disk.rename(path_of(name), kept));
  keys_.erase(name);
  context_.damaged.erase(key);
  return kept;
}

bool Store::has_room_to_salvage(Key key) const {
  const auto files = context_.runtime.disk.list(path_of(context_.damaged.at(key).name));
  std::uint64_t size = 0;
  for (const Disk::Entry& file : files.value_or(std::vector<Disk::Entry>{})) size += file.size;
  return context_.space.has_room_for(size);
}

Status Store::salvage(Key key, Epoch leader_epoch) {
  const Damage damage = context_.damaged.at(key);
  const Bounds bounds{leader_epoch, logs_.contains(key) ? std::optional{logs_.at(key)->end_offset()} : std::nullopt};
  destroy(key);
  Status replaced = replace_by_salvage(key, damage, bounds);
  if (!replaced && replaced.error().code != ErrorCode::no_space) return context_.fatal(replaced.error());
  KLOG_TRY(finish_salvages());
  KLOG_TRY(std::move(replaced));

  auto log = std::make_unique<Log>(context_, key.first, damage.name, config::TopicConfig{});
  if (const Status opened = log->open(Offset{0}); !opened) return context_.fatal(opened.error());
  log->set_high_watermark(damage.high_watermark);
  add(std::move(log));
  context_.damaged.erase(key);
  return {};
}

// Once the old directory has moved, the new one counts, whether this run or the next gives it its place.
Status Store::replace_by_salvage(Key key, const Damage& damage, const Bounds& bounds) {
  Disk& disk = context_.runtime.disk;
  const std::string staging = path_of(salvage_directory);
  const std::string original = path_of(name_beside(damage.name, Uuid::random(context_.runtime.random), ".original"));
  const Salvaged salvaged = KLOG_TRY(
      log::salvage(context_, key.first, bounds, path_of(damage.name), fmt::format("{}/{}", staging, damage.name)));
  KLOG_TRY(disk.sync_directory(staging));
  KLOG_TRY(disk.sync_directory(context_.options.directory));
  KLOG_TRY(disk.rename(path_of(damage.name), original));
  context_.runtime.logger.warn(
      "{} goes on without {} damaged bytes and any missing segment, and ends at offset {}; its old files are in {}",
      damage.name, salvaged.lost_bytes, salvaged.end, original);
  return {};
}

Status Store::finish_salvages() {
  Disk& disk = context_.runtime.disk;
  const std::string staging = path_of(salvage_directory);
  const auto staged = disk.list(staging);
  if (!staged) return {};
  for (const Disk::Entry& entry : *staged) {
    if (!disk.list(path_of(entry.name))) KLOG_TRY(disk.rename(join(staging, entry.name), path_of(entry.name)));
  }
  if (const Status synced = disk.sync_directory(context_.options.directory); !synced)
    return context_.fatal(synced.error());
  return disk.remove(staging);
}

// One rename frees the name, so a crash never leaves half of an old topic where a new one will look.
Status Store::discard(const TopicPartition& name) { return discard_path(path_of(name)); }

Status Store::discard_path(const std::string& doomed) {
  std::string path = path_of(fmt::format("{}{}", Uuid::random(context_.runtime.random), deleted_suffix));
  KLOG_TRY(context_.runtime.disk.rename(doomed, path));
  delete_later(std::move(path));
  return {};
}

// For files whose owner is unknown, which are not ours to delete.
Status Store::set_aside(const TopicPartition& name) {
  const std::string path = path_of(name_beside(name, Uuid::random(context_.runtime.random), ".stray"));
  KLOG_TRY(context_.runtime.disk.rename(path_of(name), path));
  context_.runtime.logger.warn("{} did not say which topic it belongs to, and is now {}", path_of(name), path);
  return {};
}

// The rename is made durable first. Else a power cut could bring back the old name with only some of its files.
void Store::delete_later(std::string path) {
  context_.runtime.workers.run(
      Workers::Lane::disk,
      [&disk = context_.runtime.disk, parent = context_.options.directory, path = std::move(path)] {
        const Status synced = disk.sync_directory(parent);
        return std::pair{synced, synced ? disk.remove(path) : Status{}};
      },
      context_.lifetime.guard([this](const std::pair<Status, Status>& outcome) {
        const auto& [synced, removed] = outcome;
        if (!synced) context_.fatal(synced.error());
        if (!removed) context_.runtime.logger.warn("{}; the next start tries again", removed.error());
      }));
}

void Store::run(Agenda::Chore chore) {
  using Chore = Agenda::Chore;
  if (chore == Chore::save_high_watermarks) return save_high_watermarks([] {});
  if (chore == Chore::clean) return cleaner_->survey(logs());
  const Timestamp now = context_.runtime.clock.wall_time();
  if (chore == Chore::retain_later && now < next_idle_round_) {
    return context_.agenda.within(chore, context_.options.retention_interval);
  }
  const bool retains = chore == Chore::retain || chore == Chore::retain_later;
  if (retains) next_idle_round_ = Timestamp{raw(now) + to_millis(Retention::rest_of_idle_logs)};
  for (const auto& [key, log] : logs_) {
    if (chore == Chore::flush) log->flush_if_due();
    if (chore == Chore::checkpoint) log->checkpoint_if_due();
    if (chore == Chore::expire_producers) log->expire_producers();
    if (retains) Retention{*log}.apply();
  }
}

HighWatermarks Store::high_watermarks() const {
  HighWatermarks all;
  for (const auto& [key, log] : logs_) {
    const Offset offset = log->high_watermark_to_save();
    if (offset > Offset{0}) all.offsets.emplace_hint(all.offsets.end(), key, offset);
  }
  for (const auto& [key, damage] : context_.damaged) {
    if (!logs_.contains(key) && damage.high_watermark > Offset{0}) all.offsets.emplace(key, damage.high_watermark);
  }
  return all;
}

void Store::save_high_watermarks(Callback<> done) {
  context_.runtime.workers.run(
      Workers::Lane::disk,
      [&disk = context_.runtime.disk, path = path_of(high_watermarks_name), all = high_watermarks()] {
        return disk.replace_file(path, encode_state(all));
      },
      context_.lifetime.guard([this, closing = !scrubber_, done = std::move(done)](const Status& status) mutable {
        if (!status && status.error().code == ErrorCode::no_space && !closing) {
          context_.agenda.within(Agenda::Chore::save_high_watermarks, context_.options.high_watermark_interval);
        } else if (!status) {
          context_.fatal(status.error());
        }
        done();
      }));
}

void Store::close(Callback<Status> done) {
  on_closed_ = std::move(done);
  context_.agenda.stop();
  scrubber_.reset();
  context_.after_flush = [this] { check_closing_.request(); };
  for (const auto& [key, log] : logs_) {
    cleaner_->forget(*log);
    log->request_flush(Workers::Lane::disk);
    closing_.push_back(key);
  }
  check_closing_.request();
}

void Store::continue_closing() {
  const auto is_flushing = [&](const Key& key) { return logs_.contains(key) && logs_.at(key)->is_flushing(); };
  while (!closing_.empty() && !is_flushing(closing_.back())) closing_.pop_back();
  if (!on_closed_ || (!closing_.empty() && !context_.failure)) return;

  auto finish = [this, done = std::exchange(on_closed_, nullptr)]() mutable {
    done(context_.failure ? fail(*context_.failure) : Status{});
  };
  if (context_.failure) return finish();
  // This is last on its lane, so it also waits for deletions and for the syncs of renamed checkpoints.
  save_high_watermarks(std::move(finish));
}

std::string Store::path_of(std::string_view name) const { return join(context_.options.directory, name); }

std::string Store::path_of(const TopicPartition& name) const { return path_of(fmt::format("{}", name)); }

}  // namespace klog::log
