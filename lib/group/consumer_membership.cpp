// Who is in a KIP-848 group, and which of their requests count.
#include <algorithm>

#include "base/strings.h"
#include "group/consumer_group.h"

namespace klog::group {
namespace {

constexpr protocol::Version first_heartbeat_with_own_id = 1;
constexpr protocol::Version first_commit_with_member_epoch = 9;
// A member that waits for another's partitions learns of them only by asking.
constexpr Duration longest_interval_while_awaiting = 250ms;
// A new group is stable in this epoch, so that no member is ever left in the one that means "joining".
constexpr Generation first_group_epoch{1};

std::optional<Partitions> owned_in(const ConsumerGroup::Request& request) {
  if (!request.topic_partitions) return std::nullopt;
  Partitions owned;
  for (const auto& [topic, indexes] : *request.topic_partitions) {
    for (const PartitionId index : indexes) owned.insert({topic, index});
  }
  return owned;
}

std::optional<std::string> holder_of(const Stored& stored, const std::optional<std::string>& instance_id) {
  if (!instance_id) return std::nullopt;
  const auto found = std::ranges::find(stored.profiles, instance_id,
                                       [](const auto& entry) -> auto& { return entry.second.instance_id; });
  return found != stored.profiles.end() ? std::optional{found->first} : std::nullopt;
}

Result<const Holding*> find_member(const Stored& stored, const std::string& id,
                                   const std::optional<std::string>& instance_id = std::nullopt) {
  const auto profile = stored.profiles.find(id);
  const auto holding = stored.holdings.find(id);
  if (profile != stored.profiles.end() && holding != stored.holdings.end() &&
      (!instance_id || profile->second.instance_id == instance_id)) {
    return &holding->second;
  }
  if (holder_of(stored, instance_id)) {
    return fail(ErrorCode::fenced_instance_id, fmt::format("another member is now instance {}", quote(*instance_id)));
  }
  return fail(ErrorCode::unknown_member_id, fmt::format("{} is not a member of the group", quote(id)), "join again");
}

// A member that missed the answer which raised its epoch may go on, unless it claims what it no longer has.
Status check_epoch(const Holding& holding, Generation claimed, const std::optional<Partitions>& owned) {
  if (claimed == holding.epoch) return {};
  const auto is_assigned = [&](metadata::PartitionKey key) { return holding.assigned.contains(key); };
  if (claimed < holding.epoch && claimed == holding.previous_epoch && owned &&
      std::ranges::all_of(*owned, is_assigned)) {
    return {};
  }
  return fail(ErrorCode::fenced_member_epoch, fmt::format("the member is in epoch {}, not {}", holding.epoch, claimed),
              "give up all partitions and join again");
}

GroupEpoch next_epoch(const Stored& stored) {
  GroupEpoch epoch = stored.epoch.value_or(GroupEpoch{.epoch = first_group_epoch});
  epoch.epoch = successor(epoch.epoch);
  return epoch;
}

template <class Assignment>
void add_partition(Assignment& assignment, metadata::PartitionKey key) {
  auto& topics = assignment.topic_partitions;
  if (topics.empty() || topics.back().topic_id != key.topic) topics.push_back({.topic_id = key.topic});
  topics.back().partitions.push_back(key.partition);
}

void name_topics(protocol::ConsumerGroupDescribeResponse::Assignment& assignment, const metadata::Image& image) {
  std::erase_if(assignment.topic_partitions, [&](const auto& topic) { return image.topic(topic.topic_id) == nullptr; });
  for (auto& topic : assignment.topic_partitions) topic.topic_name = image.topic(topic.topic_id)->name;
}

}  // namespace

Status ConsumerGroup::check(const Request& request, const Client& client, const config::GroupConfig& config) {
  const auto invalid = [](const char* cause) { return fail(ErrorCode::invalid_request, cause); };
  const bool joins = request.member_epoch == joining_epoch;
  if (trim(request.group_id).empty()) return invalid("the group id is empty");
  if (trim(request.member_id).empty() && (!joins || client.version >= first_heartbeat_with_own_id)) {
    return invalid("the member id is empty");
  }
  if (request.instance_id && trim(*request.instance_id).empty()) return invalid("the instance id is empty");
  if (request.rack_id && trim(*request.rack_id).empty()) return invalid("the rack is empty");
  if (request.member_epoch < away_epoch) return invalid("the member epoch is below -2");
  if (request.member_epoch == away_epoch && !request.instance_id) return invalid("epoch -2 needs an instance id");
  if (joins && request.rebalance_timeout_ms < 0) return invalid("a joining member must give its rebalance timeout");
  if (joins && (!request.topic_partitions || !request.topic_partitions->empty())) {
    return invalid("a joining member must give an empty list of partitions");
  }
  if (joins && !request.subscribed_topic_names && !request.subscribed_topic_regex) {
    return invalid("a joining member must give topics or a pattern");
  }
  if (request.server_assignor &&
      std::ranges::count(split_list(config.consumer_assignors), *request.server_assignor) == 0) {
    return fail(ErrorCode::unsupported_assignor,
                fmt::format("there is no assignor {}", quote(*request.server_assignor)),
                fmt::format("choose among {}", config.consumer_assignors));
  }
  if (request.subscribed_topic_regex) KLOG_TRY(Pattern::compile(*request.subscribed_topic_regex));
  return {};
}

void ConsumerGroup::restore(Turn& turn) {
  for (const auto& [id, profile] : turn.stored.profiles) keep_alive(turn, id);
}

// Each step writes a state that is whole, so a heartbeat that fails halfway leaves the rest to the next one.
Result<ConsumerGroup::Response> ConsumerGroup::heartbeat(Turn& turn, const Request& request, const Client& client) {
  if (request.member_epoch < joining_epoch) return leave(turn, request);
  const std::optional<Partitions> owned = owned_in(request);
  std::string id = request.member_id;
  if (request.member_epoch == joining_epoch) {
    id = KLOG_TRY(enter(turn, request, client));
  } else {
    const Holding* known = KLOG_TRY(find_member(turn.stored, id, request.instance_id));
    KLOG_TRY(check_epoch(*known, request.member_epoch, owned));
  }
  keep_alive(turn, id);
  KLOG_TRY(update_profile(turn, id, request, client));
  if (turn.stored.profiles.at(id).pattern) note_viewer(turn, id, client.viewer);
  KLOG_TRY(update_targets(turn));
  const std::size_t had = turn.stored.holdings.at(id).assigned.size();
  KLOG_TRY(reconcile(turn, id, owned));

  const Holding& holding = turn.stored.holdings.at(id);
  if (holding.epoch != request.member_epoch || holding.assigned.size() != had) deadlines_[id].revocation.reset();
  keep_alive(turn, id);
  Duration interval = turn.config.consumer_heartbeat_interval;
  if (holding.progress == Progress::awaiting) interval = std::min(interval, longest_interval_while_awaiting);
  Response response{.member_id = id,
                    .member_epoch = holding.epoch,
                    .heartbeat_interval_ms = static_cast<std::int32_t>(to_millis(interval))};
  // A member says everything after it has missed an answer, and then must hear everything.
  const bool is_full = owned && request.rebalance_timeout_ms >= 0;
  if (is_full || holding.epoch != request.member_epoch || holding.assigned.size() != had ||
      holding.progress == Progress::revoking || (owned && owned->size() != had)) {
    response.assignment.emplace();
    for (const auto& [key, since] : holding.assigned) add_partition(*response.assignment, key);
  }
  return response;
}

// Gives the id under which the member is in the group.
Result<std::string> ConsumerGroup::enter(Turn& turn, const Request& request, const Client& client) {
  std::string id = request.member_id.empty() ? Uuid::random(turn.random).to_string() : request.member_id;
  const Stored& stored = turn.stored;
  if (const auto holder = holder_of(stored, request.instance_id); holder && holder != id) {
    const Holding* holding = KLOG_TRY(find_member(stored, *holder));
    if (holding->epoch != away_epoch) {
      return fail(ErrorCode::unreleased_instance_id,
                  fmt::format("instance {} is still in use by member {}", quote(*request.instance_id), quote(*holder)),
                  "stop that one, or wait for its session to end");
    }
    if (stored.profiles.contains(id))
      KLOG_TRY(remove(turn, id, EventType::member_left, "has come back as another instance"));
    KLOG_TRY(replace(turn, *holder, id));
  }
  if (find_member(stored, id)) return id;
  if (std::ssize(stored.profiles) >= turn.config.consumer_max_size) {
    return fail(ErrorCode::group_max_size_reached, fmt::format("the group has {} members", stored.profiles.size()),
                "raise group.consumer.max.size");
  }

  Draft draft = turn.draft();
  if (!stored.epoch) draft.erase_group(stored);  // An empty classic group changes protocol, and keeps its offsets.
  draft.put(id, MemberProfile{.instance_id = request.instance_id, .client_id = client.id, .client_host = client.host});
  draft.put(next_epoch(stored));
  if (!stored.epoch) draft.put(TargetEpoch{.epoch = first_group_epoch});
  draft.put(id, Holding{});
  KLOG_TRY(turn.write(draft));
  tell_of_rebalance(turn, Deed{id, client.id, client.host, "has joined"});
  return id;
}

// A static member is back under a new id, and takes over what it had. Nobody else notices.
Status ConsumerGroup::replace(Turn& turn, const std::string& old_id, const std::string& id) {
  const Stored& stored = turn.stored;
  Draft draft = turn.draft();
  draft.erase_member(old_id);
  draft.put(id, stored.profiles.at(old_id));
  if (const auto target = stored.targets.find(old_id); target != stored.targets.end()) draft.put(id, target->second);
  draft.put(id, Holding{.assigned = stored.holdings.at(old_id).assigned});
  KLOG_TRY(turn.write(draft));
  deadlines_.erase(old_id);
  viewers_.erase(old_id);
  return {};
}

Status ConsumerGroup::update_profile(Turn& turn, const std::string& id, const Request& request, const Client& client) {
  const MemberProfile& before = turn.stored.profiles.at(id);
  MemberProfile profile =
      request.member_epoch == joining_epoch ? MemberProfile{.instance_id = before.instance_id} : before;
  profile.client_id = client.id;
  profile.client_host = client.host;
  if (request.instance_id) profile.instance_id = request.instance_id;
  if (request.rack_id) profile.rack_id = request.rack_id;
  if (request.rebalance_timeout_ms >= 0) profile.rebalance_timeout_ms = request.rebalance_timeout_ms;
  if (request.server_assignor) profile.assignor = request.server_assignor;
  if (request.subscribed_topic_regex) profile.pattern = request.subscribed_topic_regex;
  if (profile.pattern == "") profile.pattern.reset();
  if (request.subscribed_topic_names) {
    const Names sorted{request.subscribed_topic_names->begin(), request.subscribed_topic_names->end()};
    profile.topics.assign(sorted.begin(), sorted.end());
  }
  if (profile == before) return {};

  Draft draft = turn.draft();
  draft.put(id, profile);
  bool rebalances = false;
  if (profile.topics != before.topics || profile.pattern != before.pattern || profile.assignor != before.assignor) {
    profiles_changed_ = true;
    const bool targets_are_due = turn.stored.target_epoch && turn.stored.target_epoch->epoch < turn.stored.epoch->epoch;
    rebalances = !targets_are_due;
    if (rebalances) draft.put(next_epoch(turn.stored));
  }
  KLOG_TRY(turn.write(draft));
  if (rebalances) tell_of_rebalance(turn, Deed{id, client.id, client.host, "has changed its subscription"});
  return {};
}

Result<ConsumerGroup::Response> ConsumerGroup::leave(Turn& turn, const Request& request) {
  const Holding* holding = KLOG_TRY(find_member(turn.stored, request.member_id, request.instance_id));
  if (request.member_epoch == away_epoch) {
    // It keeps its assignment for the rest of its session. What it was giving up is free at once.
    Holding away{.epoch = away_epoch, .previous_epoch = holding->epoch, .assigned = holding->assigned};
    for (auto& [key, since] : away.assigned) since = joining_epoch;
    Draft draft = turn.draft();
    draft.put(request.member_id, away);
    KLOG_TRY(turn.write(draft));
    keep_alive(turn, request.member_id);
  } else {
    const Duration stay = turn.now - deadlines_of(turn, request.member_id).since;
    const Duration poll_limit = from_millis(turn.stored.profiles.at(request.member_id).rebalance_timeout_ms);
    KLOG_TRY(remove(turn, request.member_id, EventType::member_left, words_for_leaving({}, stay, poll_limit)));
  }
  return Response{.member_id = request.member_id, .member_epoch = request.member_epoch};
}

Status ConsumerGroup::evict(Turn& turn, const std::string& id, const std::optional<std::string>& instance_id) {
  const std::string member = id.empty() ? holder_of(turn.stored, instance_id).value_or("") : id;
  KLOG_TRY(find_member(turn.stored, member, instance_id));
  return remove(turn, member, EventType::member_expelled, "was removed by an admin client");
}

Status ConsumerGroup::remove(Turn& turn, const std::string& id, EventType departure, std::string words) {
  Deed deed{.member_id = id, .words = std::move(words)};
  if (const auto found = turn.stored.profiles.find(id); found != turn.stored.profiles.end()) {
    deed.client_id = found->second.client_id;
    deed.client_host = found->second.client_host;
  }
  Draft draft = turn.draft();
  draft.erase_member(id);
  draft.put(next_epoch(turn.stored));
  KLOG_TRY(turn.write(draft));
  if (departure == EventType::member_expelled) tell_of_departure(turn, departure, deed);
  tell_of_rebalance(turn, deed);
  profiles_changed_ = true;
  deadlines_.erase(id);
  viewers_.erase(id);
  return {};
}

ConsumerGroup::Deadlines& ConsumerGroup::deadlines_of(const Turn& turn, const std::string& id) {
  return deadlines_.try_emplace(id, Deadlines{.since = turn.now}).first->second;
}

void ConsumerGroup::keep_alive(Turn& turn, const std::string& id) {
  Deadlines& deadlines = deadlines_of(turn, id);
  deadlines.session = turn.now + turn.config.consumer_session_timeout;
  turn.wake_at(deadlines.session);
  const auto holding = turn.stored.holdings.find(id);
  if (holding == turn.stored.holdings.end() || holding->second.progress != Progress::revoking) {
    deadlines.revocation.reset();
  } else if (!deadlines.revocation) {
    deadlines.revocation = turn.now + from_millis(turn.stored.profiles.at(id).rebalance_timeout_ms);
    turn.wake_at(*deadlines.revocation);
  }
}

void ConsumerGroup::tick(Turn& turn) {
  std::vector<std::pair<std::string, std::string>> lost;
  for (const auto& [id, deadlines] : deadlines_) {
    const Instant first = std::min(deadlines.session, deadlines.revocation.value_or(deadlines.session));
    if (first > turn.now) {
      turn.wake_at(first);
    } else {
      lost.emplace_back(id, first == deadlines.session ? words_for_silence(turn.config.consumer_session_timeout)
                                                       : "has not given up partitions within its max.poll.interval.ms");
    }
  }
  for (const auto& [id, why] : lost) {
    if (!remove(turn, id, EventType::member_expelled, why)) turn.wake_at(turn.now + write_retry_pause);
  }
  search_topics(turn);
}

// A commit may cross the heartbeat that raises its sender's epoch. It is good if the sender had the partition by then.
Status ConsumerGroup::admit_commit(const Turn& turn, const protocol::OffsetCommitRequest& request,
                                   const Client& client) {
  const Generation claimed = request.generation_id_or_member_epoch;
  if (!if_set(claimed) && turn.stored.profiles.empty()) return {};
  const Holding* holding = KLOG_TRY(find_member(turn.stored, request.member_id));
  if (client.version < first_commit_with_member_epoch) return fail(ErrorCode::unsupported_version);
  if (claimed == holding->epoch) return {};
  if (claimed > holding->epoch) return fail(ErrorCode::stale_member_epoch);
  const auto had = [&](const Holding::Since& partitions, metadata::PartitionKey key) {
    const auto found = partitions.find(key);
    return found != partitions.end() && found->second <= claimed;
  };
  for (const auto& wanted : request.topics) {
    const metadata::Topic* topic = wanted.topic_id ? turn.image.topic(wanted.topic_id) : turn.image.topic(wanted.name);
    if (topic == nullptr) continue;
    for (const auto& partition : wanted.partitions) {
      const metadata::PartitionKey key{topic->id, partition.partition_index};
      if (!had(holding->assigned, key) && !had(holding->revoking, key)) return fail(ErrorCode::stale_member_epoch);
    }
  }
  return {};
}

Status ConsumerGroup::admit_fetch(const Turn& turn, const std::optional<std::string>& member, Generation epoch) {
  if (member.value_or("").empty() && !if_set(epoch)) return {};
  const Holding* holding = KLOG_TRY(find_member(turn.stored, member.value_or("")));
  if (epoch != holding->epoch) return fail(ErrorCode::stale_member_epoch);
  return {};
}

protocol::ConsumerGroupDescribeResponse::Group ConsumerGroup::describe(const Turn& turn) {
  constexpr std::int8_t consumer_member_type = 1;
  const Stored& stored = turn.stored;
  protocol::ConsumerGroupDescribeResponse::Group group{
      .group_state = std::string{state_name(stored)},
      .group_epoch = stored.epoch->epoch,
      .assignment_epoch = stored.target_epoch.value_or(TargetEpoch{}).epoch,
      .assignor_name = elect_assignor(stored, turn.config)};
  for (const auto& [id, profile] : stored.profiles) {
    group.members.push_back({.member_id = id,
                             .instance_id = profile.instance_id,
                             .rack_id = profile.rack_id,
                             .client_id = profile.client_id,
                             .client_host = profile.client_host,
                             .subscribed_topic_names = profile.topics,
                             .subscribed_topic_regex = profile.pattern,
                             .member_type = consumer_member_type});
    auto& member = group.members.back();
    if (const auto holding = stored.holdings.find(id); holding != stored.holdings.end()) {
      member.member_epoch = holding->second.epoch;
      for (const auto& [key, since] : holding->second.assigned) add_partition(member.assignment, key);
    }
    if (const auto target = stored.targets.find(id); target != stored.targets.end()) {
      for (const metadata::PartitionKey key : target->second) add_partition(member.target_assignment, key);
    }
    name_topics(member.assignment, turn.image);
    name_topics(member.target_assignment, turn.image);
  }
  return group;
}

}  // namespace klog::group
