// Who is in a classic group: joining, staying and leaving.
#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "group/classic_group.h"
#include "protocol/wire.h"

namespace klog::group {
namespace {

constexpr protocol::Version first_join_with_promised_id = 4;
constexpr protocol::Version first_join_with_skip_assignment = 9;
constexpr std::size_t max_promised_ids = 10'000;
constexpr std::size_t max_protocols = 100;
// No member may make the group too large to store, which would fail every rebalance for all.
constexpr std::int64_t max_group_metadata = coordinator::max_batch_bytes / 2;
constexpr std::size_t max_id_prefix = 255;

std::string new_member_id(Turn& turn, std::string_view name) {
  const Uuid id = Uuid::random(turn.random);
  return fmt::format("{}-{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", name.size() <= max_id_prefix ? name : "member",
                     id.high >> 32, id.high >> 16 & 0xffff, id.high & 0xffff, id.low >> 48, id.low & 0xffffffffffff);
}

// Every version of a consumer's subscription starts with its number and its topics.
std::optional<Names> topics_in(const Bytes& subscription) {
  protocol::Reader in{subscription, {.flexible = false}, protocol::max_request_elements};
  in.int16();
  Names topics;
  for (std::size_t left = in.count().value_or(0); left > 0 && !in.failed(); --left) {
    topics.emplace(in.string().value_or(""));
  }
  if (in.failed()) return std::nullopt;
  return topics;
}

}  // namespace

Bytes ClassicGroup::Member::metadata_for(const std::optional<std::string>& protocol) const {
  const auto found = protocol ? protocols.find(*protocol) : protocols.end();
  return found != protocols.end() ? found->second : Bytes{};
}

std::int64_t ClassicGroup::Member::largest_metadata() const {
  std::size_t largest = 0;
  for (const auto& [name, metadata] : protocols) largest = std::max(largest, metadata.size());
  return static_cast<std::int64_t>(largest);
}

void ClassicGroup::restore(Turn& turn) {
  if (!turn.stored.classic) return;
  const ClassicSnapshot& snapshot = *turn.stored.classic;
  phase_ = snapshot.members.empty() ? Phase::empty : Phase::stable;
  generation_ = snapshot.generation;
  protocol_type_ = snapshot.protocol_type;
  protocol_ = snapshot.protocol;
  leader_ = snapshot.leader.value_or("");
  for (const ClassicSnapshot::Member& saved : snapshot.members) {
    Member& member = members_[saved.id] = {.instance_id = saved.instance_id,
                                           .client_id = saved.client_id,
                                           .client_host = saved.client_host,
                                           .session_timeout = from_millis(saved.session_timeout_ms),
                                           .rebalance_timeout = from_millis(saved.rebalance_timeout_ms),
                                           .protocols = {{protocol_.value_or(""), saved.subscription}},
                                           .preference = {protocol_.value_or("")},
                                           .assignment = saved.assignment};
    if (saved.instance_id) instances_[*saved.instance_id] = saved.id;
    member.since = turn.now;
    count_support(member, 1);
    keep_alive(turn, member);
  }
}

void ClassicGroup::abandon() {
  for (auto& [id, member] : members_) {
    if (member.joining) std::exchange(member.joining, nullptr)(fail(ErrorCode::not_coordinator));
    if (member.syncing) std::exchange(member.syncing, nullptr)(fail(ErrorCode::not_coordinator));
  }
  joined_ = 0;
}

Result<ClassicGroup::Member*> ClassicGroup::identify(const std::string& id,
                                                     const std::optional<std::string>& instance_id) {
  if (instance_id) {
    const auto holder = instances_.find(*instance_id);
    if (holder == instances_.end()) return fail(ErrorCode::unknown_member_id);
    if (holder->second != id) return fail(ErrorCode::fenced_instance_id);
  }
  const auto found = members_.find(id);
  if (found == members_.end()) return fail(ErrorCode::unknown_member_id);
  return &found->second;
}

Result<ClassicGroup::Member*> ClassicGroup::identify(const std::string& id,
                                                     const std::optional<std::string>& instance_id,
                                                     Generation generation) {
  Member* member = KLOG_TRY(identify(id, instance_id));
  if (generation != generation_) return fail(ErrorCode::illegal_generation);
  return member;
}

Status ClassicGroup::check_join(const Turn& turn, const protocol::JoinGroupRequest& request) const {
  const Duration session = std::chrono::milliseconds{request.session_timeout_ms};
  if (session < turn.config.min_session_timeout || session > turn.config.max_session_timeout) {
    return fail(ErrorCode::invalid_session_timeout,
                fmt::format("its session.timeout.ms is {}, and the broker allows {} to {}", request.session_timeout_ms,
                            to_millis(turn.config.min_session_timeout), to_millis(turn.config.max_session_timeout)));
  }
  const auto exceeds = [&request](std::int64_t room) {
    return std::ranges::any_of(request.protocols,
                               [room](const auto& offered) { return std::cmp_greater(offered.metadata.size(), room); });
  };
  if (request.protocols.size() > max_protocols || exceeds(max_group_metadata)) return fail(ErrorCode::invalid_request);
  const auto all_have = [this](const protocol::JoinGroupRequest::Protocol& offered) {
    const auto found = support_.find(offered.name);
    return (found != support_.end() ? found->second : 0) == std::ssize(members_);
  };
  if (request.protocol_type.empty() || (!members_.empty() && request.protocol_type != protocol_type_) ||
      std::ranges::none_of(request.protocols, all_have)) {
    const auto offered = std::views::transform(request.protocols, &protocol::JoinGroupRequest::Protocol::name);
    return fail(ErrorCode::inconsistent_group_protocol,
                fmt::format("it offers {} as a {}, and the group uses {} as a {}",
                            quote(fmt::format("{}", fmt::join(offered, ","))), quote(request.protocol_type),
                            quote(protocol_.value_or("")), quote(protocol_type_)));
  }
  const auto instance = request.group_instance_id ? instances_.find(*request.group_instance_id) : instances_.end();
  const auto place = members_.find(instance != instances_.end() ? instance->second : request.member_id);
  const bool has_place = place != members_.end();
  const std::int64_t of_others = metadata_bytes_ - (has_place ? place->second.largest_metadata() : 0);
  if ((!has_place && std::ssize(members_) >= turn.config.max_size) || exceeds(max_group_metadata - of_others)) {
    return fail(ErrorCode::group_max_size_reached);
  }
  return {};
}

void ClassicGroup::join(Turn& turn, const protocol::JoinGroupRequest& request, const Client& client,
                        JoinAnswer answer) {
  if (const Status allowed = check_join(turn, request); !allowed) {
    // The others must not wait for a member that has been turned away.
    if (promised_ids_.erase(request.member_id) > 0) finish_joining_if_due(turn);
    return answer(fail(allowed.error()));
  }
  if (!request.group_instance_id && promised_ids_.erase(request.member_id) > 0) {
    return admit(turn, request.member_id, request, client, std::move(answer));
  }
  if (!request.member_id.empty()) return rejoin(turn, request, client, std::move(answer));

  const std::string id = new_member_id(turn, request.group_instance_id.value_or(client.id));
  if (request.group_instance_id && instances_.contains(*request.group_instance_id)) {
    return replace(turn, id, request, client, std::move(answer));
  }
  if (request.group_instance_id || client.version < first_join_with_promised_id) {
    return admit(turn, id, request, client, std::move(answer));
  }
  // A client that never hears its answer would otherwise add a member with each try.
  if (promised_ids_.size() >= max_promised_ids) return answer(fail(ErrorCode::coordinator_load_in_progress));
  turn.wake_at(promised_ids_[id] = turn.now + from_millis(request.session_timeout_ms));
  answer(protocol::JoinGroupResponse{.error = ErrorCode::member_id_required, .member_id = id});
}

void ClassicGroup::admit(Turn& turn, const std::string& id, const protocol::JoinGroupRequest& request,
                         const Client& client, JoinAnswer answer) {
  protocol_type_ = request.protocol_type;
  Member& member = members_[id];
  member.instance_id = request.group_instance_id;
  member.since = turn.now;
  if (member.instance_id) instances_[*member.instance_id] = id;
  update(member, request, client);
  if (is_empty() || gather_until_) gather_until_ = turn.now + turn.config.initial_rebalance_delay;
  await_join(turn, id, std::move(answer), "has joined");
}

void ClassicGroup::rejoin(Turn& turn, const protocol::JoinGroupRequest& request, const Client& client,
                          JoinAnswer answer) {
  const Result<Member*> found = identify(request.member_id, request.group_instance_id);
  if (!found) return answer(fail(found.error()));
  Member& member = **found;
  const auto before = std::pair{member.preference, member.protocols};
  update(member, request, client);
  // A member that has nothing new to say has only missed its answer. But a leader joins to have a new assignment made.
  const bool same = before.first == member.preference && before.second == member.protocols;
  if (same && (phase_ == Phase::syncing || (is_stable() && request.member_id != leader_))) {
    keep_alive(turn, member);
    return answer(join_response(request.member_id));
  }
  const std::string reason = request.reason.value_or("");
  await_join(turn, request.member_id, std::move(answer),
             !reason.empty() ? "has joined again, saying " + quote(reason)
             : same          ? "has asked for a new assignment"
                             : "has changed its subscription, or given up partitions");
}

// A static member has restarted. It takes its old place under a new id, which fences its former self.
void ClassicGroup::replace(Turn& turn, const std::string& id, const protocol::JoinGroupRequest& request,
                           const Client& client, JoinAnswer answer) {
  const std::string old_id = instances_.at(*request.group_instance_id), old_leader = leader_;
  rename(old_id, id);
  Member& member = members_.at(id);
  if (member.joining) {
    --joined_;
    std::exchange(member.joining, nullptr)(fail(ErrorCode::fenced_instance_id));
  }
  if (member.syncing) std::exchange(member.syncing, nullptr)(fail(ErrorCode::fenced_instance_id));
  const Bytes old_subscription = member.metadata_for(protocol_);
  update(member, request, client);
  keep_alive(turn, member);

  const bool same_topics = protocol_type_ != consumer_protocol_type ||
                           topics_in(old_subscription) == topics_in(member.metadata_for(protocol_));
  if (!is_stable() || !same_topics || elect_protocol() != protocol_) {
    return await_join(turn, id, std::move(answer), "has restarted as instance " + quote(*request.group_instance_id));
  }
  // Unless the log has the new id, the next coordinator would fence it in favour of the old one.
  if (const Status saved = save(turn); !saved) {
    rename(id, old_id);
    return answer(fail(saved.error()));
  }
  protocol::JoinGroupResponse response = join_response(id);
  if (client.version >= first_join_with_skip_assignment) {
    response.skip_assignment = id == leader_;
  } else {
    // An older client can be kept from assigning only by not telling it that it leads.
    response.leader = old_leader;
    response.members.clear();
  }
  answer(std::move(response));
}

void ClassicGroup::update(Member& member, const protocol::JoinGroupRequest& request, const Client& client) {
  member.client_id = client.id;
  member.client_host = client.host;
  member.session_timeout = from_millis(request.session_timeout_ms);
  member.rebalance_timeout =
      request.rebalance_timeout_ms < 0 ? member.session_timeout : from_millis(request.rebalance_timeout_ms);
  count_support(member, -1);
  member.protocols.clear();
  member.preference.clear();
  for (const auto& [name, metadata] : request.protocols) {
    if (member.protocols.emplace(name, metadata).second) member.preference.push_back(name);
  }
  count_support(member, 1);
}

void ClassicGroup::count_support(const Member& member, int change) {
  metadata_bytes_ += change * member.largest_metadata();
  for (const std::string& name : member.preference) {
    if ((support_[name] += change) == 0) support_.erase(name);
  }
}

void ClassicGroup::rename(const std::string& from, const std::string& to) {
  auto node = members_.extract(from);
  node.key() = to;
  instances_[*node.mapped().instance_id] = to;
  members_.insert(std::move(node));
  if (leader_ == from) leader_ = to;
}

void ClassicGroup::remove(const std::string& id) {
  auto node = members_.extract(id);
  Member& member = node.mapped();
  if (member.joining) {
    --joined_;
    member.joining(fail(ErrorCode::unknown_member_id));
  }
  if (member.syncing) member.syncing(fail(ErrorCode::unknown_member_id));
  if (member.instance_id) instances_.erase(*member.instance_id);
  count_support(member, -1);
}

Deed ClassicGroup::deed_of(const std::string& id, std::string words) const {
  return {id, members_.at(id).client_id, members_.at(id).client_host, std::move(words)};
}

void ClassicGroup::keep_alive(Turn& turn, Member& member) {
  member.expires = turn.now + member.session_timeout;
  turn.wake_at(member.expires);
}

Status ClassicGroup::heartbeat(Turn& turn, const protocol::HeartbeatRequest& request) {
  Member* member = KLOG_TRY(identify(request.member_id, request.group_instance_id, request.generation_id));
  keep_alive(turn, *member);
  if (phase_ == Phase::joining) return fail(ErrorCode::rebalance_in_progress);
  return {};
}

Status ClassicGroup::leave(Turn& turn, const protocol::LeaveGroupRequest::Member& leaver) {
  if (promised_ids_.erase(leaver.member_id) == 0) {
    // An operator names a static member by its instance alone.
    const auto instance = leaver.group_instance_id ? instances_.find(*leaver.group_instance_id) : instances_.end();
    const std::string id =
        leaver.member_id.empty() && instance != instances_.end() ? instance->second : leaver.member_id;
    const Member* member = KLOG_TRY(identify(id, leaver.group_instance_id));
    if (leaver.member_id.empty()) {
      const Deed deed = expel(turn, id, "was removed by an admin client");
      if (rebalance(turn)) tell_of_rebalance(turn, deed);
    } else {
      const Deed deed =
          deed_of(id, words_for_leaving(leaver.reason, turn.now - member->since, member->rebalance_timeout));
      remove(id);
      if (rebalance(turn)) {
        tell_of_rebalance(turn, deed);
      } else {
        tell_of_departure(turn, EventType::member_left, deed);
      }
    }
  }
  finish_joining_if_due(turn);
  return {};
}

Status ClassicGroup::admit_commit(Turn& turn, const protocol::OffsetCommitRequest& request, const Client& client) {
  const Generation generation = request.generation_id_or_member_epoch;
  if (!if_set(generation) && is_empty()) return {};
  Member* member = KLOG_TRY(identify(request.member_id, request.group_instance_id, generation));
  if (client.producer.transactional) return {};
  // It has the new generation, but cannot know yet what it owns in it.
  if (phase_ == Phase::syncing) return fail(ErrorCode::rebalance_in_progress);
  keep_alive(turn, *member);
  return {};
}

std::optional<Names> ClassicGroup::subscribed_topics() const {
  if (members_.empty()) return Names{};
  if (protocol_type_ != consumer_protocol_type) return std::nullopt;
  Names all;
  for (const auto& [id, member] : members_) {
    const bool has_elected = protocol_ && member.protocols.contains(*protocol_);
    std::optional<Names> topics = topics_in(member.metadata_for(has_elected ? *protocol_ : member.preference.front()));
    if (!topics) return std::nullopt;
    all.merge(*topics);
  }
  return all;
}

protocol::DescribeGroupsResponse::Group ClassicGroup::describe() const {
  protocol::DescribeGroupsResponse::Group group{.group_state = std::string{state_name()},
                                                .protocol_type = protocol_type_,
                                                .protocol_data = is_stable() ? protocol_.value_or("") : ""};
  for (const auto& [id, member] : members_) {
    group.members.push_back({.member_id = id,
                             .group_instance_id = member.instance_id,
                             .client_id = member.client_id,
                             .client_host = member.client_host,
                             .member_metadata = is_stable() ? member.metadata_for(protocol_) : Bytes{},
                             .member_assignment = is_stable() ? member.assignment : Bytes{}});
  }
  return group;
}

}  // namespace klog::group
