#include "replication/healer.h"

namespace klog::replication {
namespace {

constexpr Duration disown_timeout = 5s;
constexpr Duration pause_after_failed_cure = 5s;

log::LogKey log_key(metadata::PartitionKey key) { return {key.topic, key.partition}; }

}  // namespace

Healer::Healer(Parts parts) : parts_{std::move(parts)}, rest_{parts_.runtime.clock} {
  parts_.store.watch_damage(lifetime_.guard([this] { review(); }));
}

void Healer::review() {
  if (!parts_.control.current()) return;
  std::erase_if(cases_, [this](const auto& entry) {
    return !entry.second.asking && !parts_.store.damaged().contains(log_key(entry.first));
  });
  std::erase_if(quarantines_, [this](const auto& entry) { return settle(entry.first, entry.second); });
  if (rest_.pending()) return;
  for (const auto& [key, damage] : parts_.store.damaged()) ask({key.first, key.second});
}

bool Healer::holds_down(metadata::PartitionKey key) const {
  if (!parts_.store.damaged().contains(log_key(key))) return false;
  const auto found = cases_.find(key);
  return parts_.store.find(key.topic, key.partition) == nullptr || (found != cases_.end() && found->second.salvages);
}

void Healer::ask(metadata::PartitionKey key) {
  const metadata::Partition* state = parts_.control.image().partition(key);
  if (state == nullptr) return;
  Case& open = cases_[key];
  open.is_stale = std::exchange(open.asking, true);
  if (open.is_stale) return;
  // It must not be back in the ISR, on the strength of these files, by the time that it hears of its release.
  if (Partition* partition = parts_.find(key)) partition->stop_following_after_this_epoch();
  open.salvages |= open.has_complained && state->leader == parts_.self && parts_.may_lose_records(key) &&
                   parts_.store.has_room_to_salvage(log_key(key));
  if (open.salvages) parts_.take_down(key);
  const bool can_serve = parts_.store.find(key.topic, key.partition) != nullptr;
  parts_.control.call(controller::DisownReplica{parts_.self, key, can_serve, open.salvages}, disown_timeout,
                      lifetime_.guard([this, key](const auto& answer) { conclude(key, answer); }));
}

void Healer::conclude(metadata::PartitionKey key, const Result<controller::DisownReplica::Response>& answer) {
  Case& open = cases_.at(key);
  open.asking = false;
  const auto found = parts_.store.damaged().find(log_key(key));
  if (found == parts_.store.damaged().end()) return;
  const log::Damage damage = found->second;
  if (!answer) return ask(key);

  using enum controller::DisownReplica::Verdict;
  if (answer->verdict == needed && !open.salvages) {
    const bool is_news = !std::exchange(open.has_complained, true);
    if (is_news) {
      parts_.runtime.logger.error(
          "no other replica is known to have all of {}, so its files stay as they are: {}; start a broker "
          "that has a copy, restore the file, or set unclean.leader.election.enable=true on the topic to go on without "
          "the damaged records",
          damage.name, damage.error.cause);
    }
    if (is_news || open.is_stale) ask(key);
    return;
  }

  parts_.take_down(key);
  const Status cured = answer->verdict == needed
                           ? parts_.store.salvage(log_key(key), parts_.control.image().partition(key)->leader_epoch)
                           : start_afresh(key, answer->verdict == released);
  cases_.erase(key);
  if (cured) return parts_.bring_up(key);
  parts_.runtime.logger.error("cannot replace the files of {}: {}", damage.name, cured.error());
  rest_.after(pause_after_failed_cure, [this] { review(); });
}

Status Healer::start_afresh(metadata::PartitionKey key, bool is_released) {
  const TopicPartition name = parts_.store.damaged().at(log_key(key)).name;
  const std::string path = KLOG_TRY(parts_.store.quarantine(log_key(key)));
  const std::string words =
      fmt::format("fetching {} anew; its damaged files are in {}, {}", name, path,
                  is_released ? "until it is in sync" : "and may hold records that no other replica has");
  parts_.runtime.logger.tell(LogLevel::warn, Event{EventType::truncated, words}.about(name).with("end_offset", 0));
  if (is_released) quarantines_.emplace(key, Quarantine{path, parts_.control.image().partition(key)->leader_epoch});
  return {};
}

// A new epoch may have come with a salvage or an unclean election, and then the old files hold what nobody else does.
bool Healer::settle(metadata::PartitionKey key, const Quarantine& quarantine) {
  const metadata::Partition* state = parts_.control.image().partition(key);
  if (state != nullptr && state->leader_epoch != quarantine.leader_epoch) {
    parts_.runtime.logger.warn(
        "the leader changed while {} was being replaced, so it stays; delete it once the partition is whole",
        quarantine.path);
    return true;
  }
  if (state != nullptr && (state->leader == parts_.self || !metadata::contains(state->isr, parts_.self))) return false;
  return parts_.store.delete_quarantined(quarantine.path).has_value();
}

}  // namespace klog::replication
