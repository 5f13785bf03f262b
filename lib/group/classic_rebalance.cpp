// How a classic group gets from one generation to the next. Every phase has a deadline.
#include <algorithm>

#include "group/classic_group.h"

namespace klog::group {

void ClassicGroup::await_join(Turn& turn, const std::string& id, JoinAnswer answer, std::string words) {
  Member& member = members_.at(id);
  if (member.joining) {
    member.joining(fail(ErrorCode::rebalance_in_progress));  // It has given up on that request.
  } else {
    ++joined_;
  }
  member.joining = std::move(answer);
  if (rebalance(turn)) tell_of_rebalance(turn, deed_of(id, std::move(words)));
  finish_joining_if_due(turn);
}

bool ClassicGroup::rebalance(Turn& turn) {
  if (phase_ == Phase::joining) return false;
  phase_ = Phase::joining;
  phase_deadline_ = turn.now + rebalance_timeout();
  unsaved_ = false;
  for (auto& [id, member] : members_) {
    member.synced = true;
    if (!member.syncing) continue;
    std::exchange(member.syncing, nullptr)(fail(ErrorCode::rebalance_in_progress));
    keep_alive(turn, member);
  }
  return true;
}

Deed ClassicGroup::expel(Turn& turn, const std::string& id, std::string words) {
  Deed deed = deed_of(id, std::move(words));
  tell_of_departure(turn, EventType::member_expelled, deed);
  remove(id);
  return deed;
}

void ClassicGroup::finish_joining_if_due(Turn& turn) {
  if (phase_ != Phase::joining) return;
  if (turn.now < phase_deadline_ && !members_.empty()) {
    turn.wake_at(phase_deadline_);
    if (gather_until_ > turn.now) return turn.wake_at(*gather_until_);
    gather_until_.reset();
    if (joined_ < members_.size() || !promised_ids_.empty()) return;
  }
  gather_until_.reset();

  // A static member keeps its place for as long as its session lasts.
  std::vector<std::string> late;
  for (const auto& [id, member] : members_) {
    if (!member.joining && !member.instance_id) late.push_back(id);
  }
  for (const std::string& id : late) {
    expel(turn, id,
          fmt::format("has not joined the rebalance within its max.poll.interval.ms of {}",
                      to_millis(members_.at(id).rebalance_timeout)));
  }
  if (members_.empty()) return become_empty(turn);
  if (joined_ > 0) return begin_generation(turn);
  phase_deadline_ = turn.now + std::max<Duration>(rebalance_timeout(), 1s);
  turn.wake_at(phase_deadline_);
}

void ClassicGroup::begin_generation(Turn& turn) {
  const auto has_joined = [](const auto& entry) { return entry.second.joining != nullptr; };
  if (const auto leader = members_.find(leader_); leader == members_.end() || !has_joined(*leader)) {
    leader_ = std::ranges::find_if(members_, has_joined)->first;
  }
  phase_ = Phase::syncing;
  generation_ = successor(generation_);
  protocol_ = elect_protocol();
  phase_deadline_ = turn.now + rebalance_timeout();
  turn.wake_at(phase_deadline_);
  joined_ = 0;
  for (auto& [id, member] : members_) {
    member.assignment = {};
    if (!member.joining) continue;
    member.synced = false;
    keep_alive(turn, member);
    std::exchange(member.joining, nullptr)(join_response(id));
  }
}

void ClassicGroup::become_empty(Turn& turn) {
  phase_ = Phase::empty;
  generation_ = successor(generation_);
  protocol_.reset();
  leader_.clear();
  unsaved_ = !save(turn);
  if (unsaved_) turn.wake_at(turn.now + write_retry_pause);
}

void ClassicGroup::sync(Turn& turn, const protocol::SyncGroupRequest& request, SyncAnswer answer) {
  const Result<Member*> found = identify(request.member_id, request.group_instance_id, request.generation_id);
  if (!found) return answer(fail(found.error()));
  if (request.protocol_type.value_or(protocol_type_) != protocol_type_ ||
      (request.protocol_name && request.protocol_name != protocol_)) {
    return answer(fail(ErrorCode::inconsistent_group_protocol));
  }
  if (phase_ == Phase::joining) return answer(fail(ErrorCode::rebalance_in_progress));

  Member& member = **found;
  member.synced = true;
  keep_alive(turn, member);
  if (is_stable()) return answer(sync_response(member));
  if (member.syncing) member.syncing(fail(ErrorCode::rebalance_in_progress));
  member.syncing = std::move(answer);
  if (request.member_id == leader_) hand_out(turn, request.assignments);
}

void ClassicGroup::hand_out(Turn& turn, const std::vector<protocol::SyncGroupRequest::Assignment>& assignments) {
  for (const auto& [id, assignment] : assignments) {
    if (const auto found = members_.find(id); found != members_.end()) found->second.assignment = assignment;
  }
  const Status saved = save(turn);
  for (auto& [id, member] : members_) {
    if (!member.syncing) continue;
    keep_alive(turn, member);
    SyncAnswer answer = std::exchange(member.syncing, nullptr);
    saved ? answer(sync_response(member)) : answer(fail(saved.error()));
  }
  if (!saved) {
    if (rebalance(turn)) tell_of_rebalance(turn, fmt::format("its assignment cannot be stored: {}", saved.error()));
    return finish_joining_if_due(turn);
  }
  phase_ = Phase::stable;
  tell_of_stability(turn, generation_, members_.size());
}

void ClassicGroup::tick(Turn& turn) {
  std::erase_if(promised_ids_, [&](const auto& promise) { return promise.second <= turn.now; });
  for (const auto& [id, deadline] : promised_ids_) turn.wake_at(deadline);

  std::vector<std::pair<std::string, std::string>> lost;
  for (const auto& [id, member] : members_) {
    if (member.joining || member.syncing) continue;
    if (member.expires <= turn.now) {
      lost.emplace_back(id, words_for_silence(member.session_timeout));
    } else if (!member.synced && phase_deadline_ <= turn.now) {
      lost.emplace_back(id, "has not asked for its assignment in time");
    } else {
      turn.wake_at(member.synced ? member.expires : std::min(member.expires, phase_deadline_));
    }
  }
  std::optional<Deed> last;  // All go first, so that none of them sets the rebalance's deadline.
  for (const auto& [id, why] : lost) last = expel(turn, id, why);
  if (last && rebalance(turn)) tell_of_rebalance(turn, *last);
  if (unsaved_) unsaved_ = !save(turn);
  if (unsaved_) turn.wake_at(turn.now + write_retry_pause);
  finish_joining_if_due(turn);
}

// Each member votes for its favourite among those that all have. Joining has made sure that there is one.
std::string ClassicGroup::elect_protocol() const {
  ByName<int> votes;
  for (const auto& [id, member] : members_) {
    const auto choice = std::ranges::find_if(
        member.preference, [this](const std::string& name) { return support_.at(name) == std::ssize(members_); });
    KLOG_ASSERT(choice != member.preference.end(), id);
    ++votes[*choice];
  }
  return std::ranges::max_element(votes, {}, &ByName<int>::value_type::second)->first;
}

Duration ClassicGroup::rebalance_timeout() const {
  Duration longest{};
  for (const auto& [id, member] : members_) longest = std::max(longest, member.rebalance_timeout);
  return longest;
}

protocol::JoinGroupResponse ClassicGroup::join_response(const std::string& id) const {
  protocol::JoinGroupResponse response{.generation_id = generation_,
                                       .protocol_type = protocol_type_,
                                       .protocol_name = protocol_,
                                       .leader = leader_,
                                       .member_id = id};
  if (id != leader_) return response;
  for (const auto& [other, member] : members_) {
    response.members.push_back({other, member.instance_id, member.metadata_for(protocol_)});
  }
  return response;
}

protocol::SyncGroupResponse ClassicGroup::sync_response(const Member& member) const {
  return {.protocol_type = protocol_type_, .protocol_name = protocol_, .assignment = member.assignment};
}

Status ClassicGroup::save(Turn& turn) const {
  ClassicSnapshot snapshot{
      .protocol_type = protocol_type_, .generation = generation_, .protocol = protocol_, .state_time = turn.wall_time};
  if (!members_.empty()) snapshot.leader = leader_;
  for (const auto& [id, member] : members_) {
    snapshot.members.push_back({.id = id,
                                .instance_id = member.instance_id,
                                .client_id = member.client_id,
                                .client_host = member.client_host,
                                .rebalance_timeout_ms = static_cast<std::int32_t>(to_millis(member.rebalance_timeout)),
                                .session_timeout_ms = static_cast<std::int32_t>(to_millis(member.session_timeout)),
                                .subscription = member.metadata_for(protocol_),
                                .assignment = member.assignment});
  }
  Draft draft = turn.draft();
  draft.put(snapshot);
  return turn.write(draft);
}

std::string_view ClassicGroup::state_name() const {
  if (phase_ == Phase::joining) return "PreparingRebalance";
  if (phase_ == Phase::syncing) return "CompletingRebalance";
  return is_stable() ? "Stable" : "Empty";
}

}  // namespace klog::group
