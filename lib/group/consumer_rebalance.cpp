// How a KIP-848 group's partitions move: targets for all, then each member's way to its own.
#include <algorithm>

#include "base/crc32c.h"
#include "base/strings.h"
#include "group/assignors.h"
#include "group/consumer_group.h"

namespace klog::group {
namespace {

// A topic that a subscriber's pattern matches, and that it may not describe.
struct Hidden {
  std::uint32_t subscriber;  // A hash of its name.
  TopicId topic;
};

// Changes when a subscribed topic appears, grows or goes, and when it is hidden from a subscriber or shown to it.
std::int64_t hash_topics(const PartitionCounts& counts, const std::vector<Hidden>& hidden) {
  std::uint64_t hash = 0;
  for (const auto& [topic, count] : counts) {
    for (const std::uint64_t word : {topic.high, topic.low, static_cast<std::uint64_t>(count)}) {
      hash = Random{hash ^ word}.next();
    }
  }
  for (const auto& [subscriber, topic] : hidden)
    if (counts.contains(topic)) hash += Random{topic.low ^ Random{topic.high ^ subscriber}.next()}.next();
  return static_cast<std::int64_t>(hash);
}

// A member that does not say what it owns still owns what it did.
bool still_owns_any(const Holding::Since& partitions, const std::optional<Partitions>& owned) {
  return std::ranges::any_of(partitions, [&](const auto& entry) { return !owned || owned->contains(entry.first); });
}

// The next step from `holding`, whose revocations are done, towards `target`.
Holding step_towards(const Stored& stored, const Holding& holding, const Partitions& target,
                     const std::optional<Partitions>& owned) {
  Holding next{.epoch = holding.epoch, .previous_epoch = holding.previous_epoch};
  for (const auto& entry : holding.assigned)
    (target.contains(entry.first) ? next.assigned : next.revoking).insert(entry);
  if (still_owns_any(next.revoking, owned)) {
    next.progress = Progress::revoking;
    return next;
  }
  next.revoking.clear();
  next.epoch = stored.target_epoch->epoch;
  if (next.epoch != holding.epoch) next.previous_epoch = holding.epoch;
  for (const metadata::PartitionKey key : target) {
    if (next.assigned.contains(key)) continue;
    if (stored.held.contains(key) && !holding.revoking.contains(key)) {
      next.progress = Progress::awaiting;
    } else {
      next.assigned.emplace(key, next.epoch);
    }
  }
  return next;
}

}  // namespace

std::string elect_assignor(const Stored& stored, const config::GroupConfig& config) {
  const std::vector<std::string_view> offered = split_list(config.consumer_assignors);
  if (offered.empty()) return "uniform";
  return std::string{std::ranges::max(offered, {}, [&](std::string_view name) {
    return std::ranges::count_if(stored.profiles, [&](const auto& entry) { return entry.second.assignor == name; });
  })};
}

void ConsumerGroup::search_topics(Turn& turn) {
  if (std::exchange(profiles_changed_, false)) {
    hashed_version_.reset();
    ByName<TopicSearch> before = std::exchange(searches_, {});
    for (const auto& [id, profile] : turn.stored.profiles) {
      if (!profile.pattern || searches_.contains(*profile.pattern)) continue;
      if (auto known = before.extract(*profile.pattern)) {
        searches_.insert(std::move(known));
      } else if (Result<Pattern> pattern = Pattern::compile(*profile.pattern)) {
        searches_.emplace(*profile.pattern, TopicSearch{*std::move(pattern)});
      }
    }
  }
  std::size_t work = 0;
  for (auto& [text, search] : searches_) {
    if (search.advance(turn, work)) hashed_version_.reset();
    if (!search.is_current(turn)) turn.wake_at(turn.now + 1ms);
  }
}

void ConsumerGroup::note_viewer(const Turn& turn, const std::string& id, const std::optional<Viewer>& viewer) {
  const auto known = viewers_.find(id);
  if (known != viewers_.end() && known->second == viewer) return;
  viewers_[id] = viewer;
  if (viewer || !turn.image.acls().all().empty()) hashed_version_.reset();
}

// A wrong guess at what a member sees would move partitions only to move them back.
bool ConsumerGroup::awaits_viewers(const Turn& turn) const {
  const auto is_unheard = [&](const auto& entry) { return entry.second.pattern && !viewers_.contains(entry.first); };
  return !turn.image.acls().all().empty() && std::ranges::any_of(turn.stored.profiles, is_unheard);
}

Names ConsumerGroup::topics_of(const MemberProfile& profile) const {
  const auto search = profile.pattern ? searches_.find(*profile.pattern) : searches_.end();
  Names topics = search != searches_.end() ? search->second.found().value_or(Names{}) : Names{};
  topics.insert(profile.topics.begin(), profile.topics.end());
  return topics;
}

std::optional<Names> ConsumerGroup::subscribed_topics(const Stored& stored) const {
  Names all;
  for (const auto& [id, profile] : stored.profiles) {
    if (profile.pattern && (!searches_.contains(*profile.pattern) || !searches_.at(*profile.pattern).found())) {
      return std::nullopt;
    }
    all.merge(topics_of(profile));
  }
  return all;
}

Status ConsumerGroup::update_targets(Turn& turn) {
  search_topics(turn);
  const Stored& stored = turn.stored;
  const bool due = !stored.target_epoch || stored.target_epoch->epoch < stored.epoch->epoch;
  if (!due && (hashed_version_ == turn.topics_version || awaits_viewers(turn))) return {};
  // To take a pattern for matching nothing would revoke all that it gave before a change of coordinator.
  if (std::ranges::any_of(searches_, [](const auto& entry) { return !entry.second.found(); })) return {};

  PartitionCounts counts;
  std::vector<Subscriber> subscribers;
  std::vector<Hidden> hidden;
  for (const auto& [id, profile] : stored.profiles) {
    const std::string& known_as = profile.instance_id ? *profile.instance_id : id;
    Subscriber& subscriber = subscribers.emplace_back(known_as);
    if (const auto target = stored.targets.find(id); target != stored.targets.end())
      subscriber.previous = target->second;
    const auto heard = viewers_.find(id);
    const Viewer* viewer = heard != viewers_.end() && heard->second ? &*heard->second : nullptr;
    for (const std::string& name : topics_of(profile)) {
      const metadata::Topic* topic = turn.image.topic(name);
      if (topic == nullptr) continue;
      if (viewer != nullptr && !std::ranges::binary_search(profile.topics, name) && !viewer->sees(turn.image, name)) {
        hidden.push_back({crc32c(known_as), topic->id});
        continue;
      }
      subscriber.topics.insert(topic->id);
      counts[topic->id] = static_cast<std::int32_t>(topic->partitions.size());
    }
  }

  if (const std::int64_t hash = hash_topics(counts, hidden); due || hash != stored.epoch->topics_hash) {
    const Generation epoch = due ? stored.epoch->epoch : successor(stored.epoch->epoch);
    const auto assign = elect_assignor(stored, turn.config) == "range" ? assign_ranges : assign_uniformly;
    const std::vector<Partitions> targets = assign(subscribers, counts);
    Draft draft = turn.draft();
    draft.put(GroupEpoch{.epoch = epoch, .topics_hash = hash});
    for (std::size_t who = 0; const auto& [id, profile] : stored.profiles) {
      if (targets[who] != subscribers[who].previous) draft.put(id, targets[who]);
      ++who;
    }
    draft.put(TargetEpoch{.epoch = epoch, .time = turn.wall_time});
    KLOG_TRY(turn.write(draft));
    if (!due) tell_of_rebalance(turn, "its topics or their partitions have changed");
  }
  hashed_version_ = turn.topics_version;
  return {};
}

Status ConsumerGroup::reconcile(Turn& turn, const std::string& id, const std::optional<Partitions>& owned) {
  const Stored& stored = turn.stored;
  const Holding& holding = stored.holdings.at(id);
  if (!stored.target_epoch || still_owns_any(holding.revoking, owned)) return {};
  if (holding.progress == Progress::stable && holding.epoch == stored.target_epoch->epoch) return {};
  const auto target = stored.targets.find(id);
  const Holding next =
      step_towards(stored, holding, target != stored.targets.end() ? target->second : Partitions{}, owned);
  if (next == holding) return {};
  Draft draft = turn.draft();
  draft.put(id, next);
  return turn.write(draft);
}

std::string_view ConsumerGroup::state_name(const Stored& stored) {
  if (stored.profiles.empty()) return "Empty";
  if (!stored.target_epoch || stored.target_epoch->epoch < stored.epoch->epoch) return "Assigning";
  const bool settled = std::ranges::all_of(stored.holdings, [&](const auto& entry) {
    return entry.second.progress == Progress::stable && entry.second.epoch == stored.target_epoch->epoch;
  });
  return settled ? "Stable" : "Reconciling";
}

}  // namespace klog::group
