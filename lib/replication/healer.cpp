#include "replication/healer.h"

namespace klog::replication {
namespace {

constexpr Duration disown_timeout = 5s;
constexpr Duration pause_after_failed_cure = 1s;

log::LogKey log_key(metadata::PartitionKey key) { return {key.topic, key.partition}; }

}  // namespace

Healer::Healer(Parts parts) : parts_{std::move(parts)}, retry_{parts_.runtime.clock} {
  parts_.store.watch_damage(lifetime_.guard([this] { review(); }));
}

void Healer::review() {
  if (!parts_.control.current()) return;
  std::erase_if(cases_, [this](const auto& entry) {
    return !entry.second.asking && !parts_.store.damaged().contains(log_key(entry.first));
  });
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
  open.salvages |= open.has_complained && state->leader == parts_.self && parts_.may_lose_records(key);
  if (open.salvages) parts_.take_down(key);
  parts_.control.call(controller::DisownReplica{parts_.self, key, open.salvages}, disown_timeout,
                      lifetime_.guard([this, key](const auto& answer) { conclude(key, answer); }));
}

void Healer::conclude(metadata::PartitionKey key, const Result<controller::DisownReplica::Response>& answer) {
  Case& open = cases_.at(key);
  open.asking = false;
  const auto found = parts_.store.damaged().find(log_key(key));
  if (found == parts_.store.damaged().end()) return;
  const log::Damage damage = found->second;
  if (!answer) return ask(key);

  if (!answer->released && !open.salvages) {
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
  const Status cured = answer->released ? parts_.store.quarantine(log_key(key)) : parts_.store.salvage(log_key(key));
  if (!cured) {
    parts_.runtime.logger.error("cannot replace the files of {}: {}", damage.name, cured.error());
    return retry_.after(pause_after_failed_cure, [this] { review(); });
  }
  if (answer->released) {
    parts_.runtime.logger.warn("fetching {} anew; its damaged files are kept until it is in sync", damage.name);
  }
  cases_.erase(key);
  parts_.bring_up(key);
}

}  // namespace klog::replication
