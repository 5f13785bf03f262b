#include "group/shard.h"

#include "base/strings.h"

namespace klog::group {
namespace {

std::unexpected<Error> no_such_group(std::string_view id) {
  return fail(ErrorCode::group_id_not_found, fmt::format("there is no group {}", quote(id)));
}

}  // namespace

// One event of one group. A group that does not exist reads as a blank one, and is not kept if it stays so.
class Shard::Visit {
  Shard& shard_;
  ByName<Group>::iterator entry_;

 public:
  Visit(Shard& shard, const std::string& id)
      : shard_{shard},
        entry_{shard.groups_.try_emplace(id).first},
        group{entry_->second},
        turn{.group = entry_->first,
             .stored = group.stored,
             .config = shard.surroundings_.config,
             .image = shard.surroundings_.image(),
             .topics_version = shard.surroundings_.topics_version,
             .now = shard.surroundings_.runtime.clock.now(),
             .wall_time = shard.surroundings_.runtime.clock.wall_time(),
             .random = shard.surroundings_.runtime.random,
             .logger = shard.surroundings_.runtime.logger,
             .journal = shard.journal_,
             .wake = group.wake} {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  ~Visit() {
    if (!group.exists()) turn.wake.reset();
    if (turn.wake != group.wake) {
      if (group.wake) shard_.agenda_.erase({*group.wake, turn.group});
      group.wake = turn.wake;
      if (group.wake) shard_.agenda_.emplace(*group.wake, turn.group);
      shard_.set_timer();
    }
    if (!group.exists()) shard_.groups_.erase(entry_);
  }

  Group& group;
  Turn turn;
};

Shard::~Shard() {
  for (auto& [id, group] : groups_) group.classic.abandon();
}

Status Shard::replay(record::BatchView batch, const record::Record& record) {
  if (batch.is_control()) {
    if (const auto marker = record::read_marker(batch)) end_transaction(batch.producer_id(), marker->commit);
    return {};
  }
  std::string id = KLOG_TRY(group_of(record));
  const auto entry = groups_.try_emplace(std::move(id)).first;
  Stored& stored = entry->second.stored;
  if (batch.is_transactional()) groups_in_transactions_[batch.producer_id()].insert(entry->first);
  KLOG_TRY(batch.is_transactional() ? replay_pending(stored, batch.producer_id(), record)
                                    : group::replay(stored, record));
  if (!active_ && stored.empty()) groups_.erase(entry);  // Later that is left to the Visit.
  return {};
}

void Shard::end_transaction(ProducerId producer, bool commit) {
  const auto touched = groups_in_transactions_.extract(producer);
  if (!touched) return;
  for (const std::string& id : touched.mapped()) replay_marker(Visit{*this, id}.group.stored, producer, commit);
}

void Shard::activate() {
  active_ = true;
  for (const std::string& id : group_ids()) {
    Visit visit{*this, id};
    if (visit.group.is_classic()) {
      visit.group.classic.restore(visit.turn);
    } else {
      visit.group.consumer.restore(visit.turn);
    }
  }
  forget_deleted_topics();
}

std::vector<std::string> Shard::group_ids() const {
  std::vector<std::string> ids;
  ids.reserve(groups_.size());
  for (const auto& [id, group] : groups_) ids.push_back(id);
  return ids;
}

void Shard::set_timer() {
  if (agenda_.empty()) return timer_.cancel();
  if (const Instant first = agenda_.begin()->first; timer_.deadline() != first) timer_.at(first, [this] { ring(); });
}

void Shard::ring() {
  {
    Visit visit{*this, std::string{agenda_.begin()->second}};
    visit.turn.wake.reset();
    if (visit.group.is_classic()) {
      visit.group.classic.tick(visit.turn);
    } else {
      visit.group.consumer.tick(visit.turn);
    }
  }
  set_timer();
}

Status Shard::erase_membership(Group& group, const Turn& turn) {
  Draft draft = turn.draft();
  draft.erase_group(group.stored);
  KLOG_TRY(turn.write(draft));
  group.classic = {};
  group.consumer = {};
  return {};
}

void Shard::join(const protocol::JoinGroupRequest& request, const Client& client, ClassicGroup::JoinAnswer answer) {
  if (request.group_id.empty()) return answer(fail(ErrorCode::invalid_group_id));
  if (const Status room = check_room(request.group_id); !room) return answer(fail(room.error()));
  Visit visit{*this, request.group_id};
  if (!visit.group.is_classic()) {
    if (visit.group.has_members()) return answer(fail(ErrorCode::inconsistent_group_protocol));
    // This join may come to nothing, so the log must keep the time from which the offsets' retention counts.
    Draft draft = visit.turn.draft();
    draft.erase_group(visit.group.stored);
    draft.put(ClassicSnapshot{.protocol_type = std::string{consumer_protocol_type},
                              .state_time = visit.group.stored.epoch_time});
    if (const Status changed = visit.turn.write(draft); !changed) return answer(fail(changed.error()));
    visit.group.consumer = {};
    visit.group.classic.restore(visit.turn);
  }
  visit.group.classic.join(visit.turn, request, client, std::move(answer));
}

void Shard::sync(const protocol::SyncGroupRequest& request, ClassicGroup::SyncAnswer answer) {
  if (request.group_id.empty()) return answer(fail(ErrorCode::invalid_group_id));
  Visit visit{*this, request.group_id};
  visit.group.classic.sync(visit.turn, request, std::move(answer));
}

Status Shard::heartbeat(const protocol::HeartbeatRequest& request) {
  if (request.group_id.empty()) return fail(ErrorCode::invalid_group_id);
  Visit visit{*this, request.group_id};
  return visit.group.classic.heartbeat(visit.turn, request);
}

Status Shard::leave(const std::string& id, const protocol::LeaveGroupRequest::Member& leaver) {
  Visit visit{*this, id};
  if (visit.group.is_classic()) return visit.group.classic.leave(visit.turn, leaver);
  return visit.group.consumer.evict(visit.turn, leaver.member_id, leaver.group_instance_id);
}

Result<ConsumerGroup::Response> Shard::heartbeat(const ConsumerGroup::Request& request, const Client& client) {
  KLOG_TRY(ConsumerGroup::check(request, client, surroundings_.config));
  KLOG_TRY(check_room(request.group_id));
  Visit visit{*this, request.group_id};
  if (!visit.group.classic.is_empty()) {
    return fail(ErrorCode::group_id_not_found,
                fmt::format("group {} has members that use the classic protocol", quote(request.group_id)),
                "stop them all before changing group.protocol");
  }
  auto response = visit.group.consumer.heartbeat(visit.turn, request, client);
  if (!visit.group.is_classic()) visit.group.classic = {};
  return response;
}

Result<protocol::OffsetCommitResponse> Shard::commit(const protocol::OffsetCommitRequest& request,
                                                     const Client& client) {
  constexpr protocol::Version first_with_group_not_found = 9;
  KLOG_TRY(check_room(request.group_id));
  Visit visit{*this, request.group_id};
  if (!visit.group.exists() && if_set(request.generation_id_or_member_epoch)) {
    if (client.version < first_with_group_not_found) return fail(ErrorCode::illegal_generation);
    return no_such_group(request.group_id);
  }
  // Producers before KIP-447 cannot say which member they commit for.
  const bool is_anonymous = client.producer.transactional && !if_set(request.generation_id_or_member_epoch) &&
                            request.member_id.empty() && !request.group_instance_id;
  if (!is_anonymous) {
    KLOG_TRY(visit.group.is_classic() ? visit.group.classic.admit_commit(visit.turn, request, client)
                                      : ConsumerGroup::admit_commit(visit.turn, request, client));
  }
  return commit_offsets(visit.turn, request, client);
}

Result<FetchedOffsets> Shard::fetch(const protocol::OffsetFetchRequest::Group& request, const Client& client,
                                    bool require_stable) {
  const Visit visit{*this, request.group_id};
  if (!visit.group.is_classic())
    KLOG_TRY(ConsumerGroup::admit_fetch(visit.turn, request.member_id, request.member_epoch));
  FetchedOffsets topics = fetch_offsets(visit.turn, request.topics, client);
  if (require_stable) {
    withhold_unstable(visit.turn, topics, client);
    journal_.confirm_leadership();
  }
  return topics;
}

Result<protocol::OffsetDeleteResponse> Shard::delete_offsets(const protocol::OffsetDeleteRequest& request) {
  if (request.group_id.empty()) return fail(ErrorCode::invalid_group_id);
  const Visit visit{*this, request.group_id};
  const Group& group = visit.group;
  if (!group.exists()) return no_such_group(request.group_id);
  if (!group.classic.is_empty() && group.classic.protocol_type() != consumer_protocol_type) {
    return fail(ErrorCode::non_empty_group);
  }
  return group::delete_offsets(visit.turn, request, group.subscribed_topics());
}

std::vector<protocol::ListGroupsResponse::Group> Shard::list() const {
  std::vector<protocol::ListGroupsResponse::Group> listed;
  for (const auto& [id, group] : groups_) {
    if (group.is_classic()) {
      listed.push_back({id, group.classic.protocol_type(), std::string{group.classic.state_name()}, "classic"});
    } else {
      listed.push_back(
          {id, std::string{consumer_protocol_type}, std::string{ConsumerGroup::state_name(group.stored)}, "consumer"});
    }
  }
  return listed;
}

Result<protocol::DescribeGroupsResponse::Group> Shard::describe_classic(const std::string& id) {
  const Visit visit{*this, id};
  if (!visit.group.exists()) return no_such_group(id);
  if (visit.group.is_classic()) return visit.group.classic.describe();
  return fail(ErrorCode::group_id_not_found, fmt::format("group {} is not a classic group", quote(id)));
}

Result<protocol::ConsumerGroupDescribeResponse::Group> Shard::describe_consumer(const std::string& id) {
  if (id.empty()) return fail(ErrorCode::invalid_group_id);
  const Visit visit{*this, id};
  if (!visit.group.exists()) return no_such_group(id);
  if (!visit.group.is_classic()) return ConsumerGroup::describe(visit.turn);
  return fail(ErrorCode::group_id_not_found, fmt::format("group {} is a classic group", quote(id)));
}

Status Shard::delete_group(const std::string& id) {
  const Visit visit{*this, id};
  if (!visit.group.exists()) return no_such_group(id);
  if (visit.group.has_members()) {
    return fail(ErrorCode::non_empty_group, fmt::format("group {} has members", quote(id)), "stop them first");
  }
  KLOG_TRY(erase_all_offsets(visit.turn));
  return erase_membership(visit.group, visit.turn);
}

Status Shard::expire(Group& group, const Turn& turn) {
  KLOG_TRY(erase_offsets_of_deleted_topics(turn));
  const Stored& stored = group.stored;
  // In a rebalance, those who subscribe to a topic may be just about to say so.
  const bool settled = group.is_classic() ? group.classic.is_idle() || group.classic.is_stable()
                                          : !group.has_members() || ConsumerGroup::state_name(stored) == "Stable";
  const std::optional<Names> subscribed = settled ? group.subscribed_topics() : std::nullopt;
  if (!subscribed) return {};
  if (group.has_members()) return erase_expired_offsets(turn, *subscribed, Timestamp{});

  const Timestamp emptied = stored.classic ? stored.classic->state_time
                            : stored.epoch ? stored.epoch_time
                                           : Timestamp{};
  KLOG_TRY(erase_expired_offsets(turn, *subscribed, emptied));
  return stored.offsets.empty() ? erase_membership(group, turn) : Status{};
}

// What cannot be written now is left for the next round.
void Shard::expire() {
  for (const std::string& id : group_ids()) {
    const Visit visit{*this, id};
    if (!expire(visit.group, visit.turn)) return;
  }
}

void Shard::forget_deleted_topics() {
  for (const std::string& id : group_ids()) {
    const Visit visit{*this, id};
    if (!erase_offsets_of_deleted_topics(visit.turn)) return;
  }
}

const Stored* Shard::stored(std::string_view id) const {
  const auto found = groups_.find(id);
  return found != groups_.end() ? &found->second.stored : nullptr;
}

}  // namespace klog::group
