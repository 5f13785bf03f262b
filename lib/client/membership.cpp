#include "client/membership.h"

#include <algorithm>

#include "protocol/messages/heartbeat.h"
#include "protocol/messages/leave_group.h"
#include "protocol/messages/sync_group.h"

namespace klog::client {
namespace {

constexpr Duration look_for_missing_topic_after = 1s;
// A coordinator that does not answer is not worth holding up an exit for.
constexpr Duration leave_patience = 2s;
constexpr protocol::Version first_join_with_instance_id = 5;
constexpr protocol::Version first_heartbeat_and_sync_with_instance_id = 3;
constexpr protocol::Version first_join_with_rebalance_timeout = 1;

std::vector<std::string> names_in(const PartitionCounts& counts) {
  std::vector<std::string> names;
  for (const auto& [name, count] : counts) names.push_back(name);
  return names;
}

// A topic that does not exist has no partitions.
PartitionCounts recount(PartitionCounts counts, const protocol::MetadataResponse& metadata) {
  for (auto& [name, count] : counts) count = 0;
  for (const auto& topic : metadata.topics) {
    const auto found = counts.find(topic.name.value_or(""));
    if (found != counts.end()) found->second = topic.partitions.size();
  }
  return counts;
}

}  // namespace

Membership::Membership(Runtime runtime, const Settings& settings, CoordinatorLink& link, Events events)
    : runtime_{runtime},
      settings_{settings},
      link_{link},
      events_{std::move(events)},
      next_look_{runtime.clock},
      identity_{.group_id = settings.group_id, .instance_id = settings.group_instance_id},
      next_step_{runtime.clock} {}

void Membership::subscribe(std::set<std::string> topics, std::function<bool(std::string_view)> matches) {
  named_ = std::move(topics);
  matches_ = std::move(matches);
  wanted_ = true;
  topics_ = matches_ ? std::nullopt : std::optional{named_};
  look_at_topics();
}

// Every member sees to the topics that match its pattern, and the leader to the partitions of all members' topics.
void Membership::look_at_topics() {
  look_.cancel();
  next_look_.cancel();
  if (!matches_ && led_.empty()) return;
  const auto on_answer = [this](const Result<Brokers::Answer>& answer) {
    if (!answer) {
      const Status borne = topics_ ? Status{} : bear(answer.error(), blind_since_);
      if (!borne) return events_.on_failure(borne.error());
      return next_look_.after(settings_.retry_backoff_max, [this] { look_at_topics(); });
    }
    blind_since_.reset();
    std::set<std::string> matching = named_;
    for (const auto& topic : answer->metadata.topics) {
      if (matches_ && topic.name && !topic.is_internal && matches_(*topic.name)) matching.insert(*topic.name);
    }
    use_topics(recount(led_, answer->metadata), std::move(matching));
  };
  link_.brokers().fetch_metadata(matches_ ? std::nullopt : std::optional{names_in(led_)}, false,
                                 look_.guard(on_answer));
}

void Membership::use_topics(const PartitionCounts& counts, std::set<std::string> matching) {
  wanted_ |= counts != led_ || matching != topics_;
  topics_ = std::move(matching);
  const bool missing = std::ranges::any_of(counts, [](const auto& topic) { return topic.second == 0; });
  next_look_.after(std::min(settings_.metadata_max_age, missing ? look_for_missing_topic_after : forever),
                   [this] { look_at_topics(); });
  events_.on_change();
}

void Membership::join(PartitionSet owned) {
  step_.cancel();
  next_step_.cancel();
  state_ = State::joining;
  owned_ = std::move(owned);
  send_join();
}

void Membership::send_join() {
  if (topics_) wanted_ = false;
  led_.clear();
  protocol::JoinGroupRequest request{.group_id = identity_.group_id,
                                     .session_timeout_ms = wire_millis(settings_.session_timeout),
                                     .rebalance_timeout_ms = wire_millis(settings_.max_poll_interval),
                                     .member_id = identity_.member_id,
                                     .group_instance_id = identity_.instance_id,
                                     .protocol_type = std::string{consumer_protocol_type}};
  for (const Assignor assignor : settings_.assignors) {
    const MemberSubscription subscription{topics_.value_or(named_), user_data_for(assignor, memory_), owned_,
                                          memory_.generation};
    request.protocols.push_back({std::string{wire_name_of(assignor)}, encode_subscription(subscription)});
  }
  const Terms terms{
      .min_version = identity_.instance_id ? first_join_with_instance_id : first_join_with_rebalance_timeout,
      .wait = settings_.max_poll_interval};
  link_.call(std::move(request), terms, step_.guard([this](const Result<protocol::JoinGroupResponse>& answer) {
    answer ? on_joined(*answer) : setback(answer.error(), &Membership::send_join);
  }));
}

void Membership::on_joined(const protocol::JoinGroupResponse& answer) {
  if (answer.error == ErrorCode::member_id_required) {
    identity_.member_id = answer.member_id;
    failing_since_.reset();
    return send_join();
  }
  if (answer.error != ErrorCode::none) return setback(link_.refused(answer.error), &Membership::send_join);
  identity_.member_id = answer.member_id;
  identity_.generation = answer.generation_id;
  const auto chosen = std::ranges::find(settings_.assignors, answer.protocol_name.value_or(""), wire_name_of);
  if (chosen == settings_.assignors.end()) {
    return setback(link_.refused(ErrorCode::inconsistent_group_protocol), &Membership::send_join);
  }
  if (answer.leader != answer.member_id) return send_sync(*chosen, {});

  // A member that cannot be understood gets nothing, and so does not stop the others.
  std::vector<GroupMember> members;
  for (const auto& member : answer.members) {
    members.push_back({member.member_id, member.group_instance_id,
                       decode_subscription(member.metadata).value_or(MemberSubscription{})});
  }
  lead(*chosen, std::move(members), answer.skip_assignment);
}

void Membership::lead(Assignor assignor, std::vector<GroupMember> members, bool keep_shares) {
  PartitionCounts topics;
  for (const GroupMember& member : members) {
    for (const std::string& name : member.subscription.topics) topics[name] = 0;
  }
  auto on_answer = [=, this, members = std::move(members)](const Result<Brokers::Answer>& answer) mutable {
    if (!answer) return setback(answer.error(), &Membership::send_join);
    led_ = recount(topics, answer->metadata);
    send_sync(assignor, keep_shares ? Shares{} : share_out(assignor, members, led_));
    look_at_topics();
  };
  link_.brokers().fetch_metadata(names_in(topics), false, step_.guard(std::move(on_answer)));
}

void Membership::send_sync(Assignor assignor, const Shares& shares) {
  protocol::SyncGroupRequest request{.group_id = identity_.group_id,
                                     .generation_id = or_none(identity_.generation),
                                     .member_id = identity_.member_id,
                                     .group_instance_id = identity_.instance_id,
                                     .protocol_type = std::string{consumer_protocol_type},
                                     .protocol_name = std::string{wire_name_of(assignor)}};
  for (const auto& [member, share] : shares) request.assignments.push_back({member, encode_assignment({share})});
  Terms terms{.wait = settings_.max_poll_interval};
  if (identity_.instance_id) terms.min_version = first_heartbeat_and_sync_with_instance_id;
  link_.call(std::move(request), terms, step_.guard([this](const Result<protocol::SyncGroupResponse>& answer) {
    if (!answer) return setback(answer.error(), &Membership::send_join);
    if (answer->error != ErrorCode::none) return setback(link_.refused(answer->error), &Membership::send_join);
    Result<MemberAssignment> share = decode_assignment(answer->assignment);
    if (!share) return events_.on_failure(share.error());
    state_ = State::stable;
    memory_ = {share->partitions, identity_.generation};
    // A static member that comes back with other topics is handed its old share, and must ask for a rebalance.
    const auto unwanted = [this](const TopicPartition& name) { return topics_ && !topics_->contains(name.topic); };
    wanted_ |= std::erase_if(share->partitions, unwanted) > 0;
    await_heartbeat();
    events_.on_share(std::move(share->partitions));
  }));
}

void Membership::await_heartbeat() {
  last_heard_ = runtime_.clock.now();
  failing_since_.reset();
  backoff_.reset();
  next_step_.after(settings_.heartbeat_pause(), [this] { send_heartbeat(); });
}

void Membership::send_heartbeat() {
  protocol::HeartbeatRequest request{identity_.group_id, or_none(identity_.generation), identity_.member_id,
                                     identity_.instance_id};
  Terms terms;
  if (identity_.instance_id) terms.min_version = first_heartbeat_and_sync_with_instance_id;
  link_.call(std::move(request), terms, step_.guard([this](const Result<protocol::HeartbeatResponse>& answer) {
    if (!answer) return setback(answer.error(), &Membership::send_heartbeat);
    if (answer->error == ErrorCode::rebalance_in_progress) {
      wanted_ = true;
    } else if (answer->error != ErrorCode::none) {
      return setback(link_.refused(answer->error), &Membership::send_heartbeat);
    }
    await_heartbeat();
    events_.on_change();
  }));
}

void Membership::setback(const Error& error, Step again) {
  if (drops_us(error)) return events_.on_dropped(error);
  if (error.code == ErrorCode::rebalance_in_progress) {
    failing_since_.reset();
  } else if (const Status borne = bear(error, failing_since_); !borne) {
    return events_.on_failure(borne.error());
  }
  next_step_.after(backoff_.next(settings_, runtime_.random), [this, again] { (this->*again)(); });
}

Status Membership::bear(const Error& error, std::optional<Instant>& failing_since) {
  if (!failing_since) failing_since = runtime_.clock.now();
  return link_.bear(error, *failing_since);
}

bool Membership::drops_us(const Error& error) {
  using enum ErrorCode;
  // A commit is refused in this way only when a generation has begun in which the member has no share.
  const bool left_behind = error.code == illegal_generation || (error.code == rebalance_in_progress && !joining());
  if (error.code != unknown_member_id && !left_behind) return false;
  if (identity_.member_id.empty()) return false;  // There is nothing left to start afresh from.
  if (error.code == unknown_member_id) identity_.member_id.clear();
  identity_.generation.reset();
  failing_since_.reset();
  halt();
  return true;
}

bool Membership::in_touch() const {
  return joining() ? !failing_since_ || runtime_.clock.now() - *failing_since_ < settings_.session_timeout
                   : runtime_.clock.now() - last_heard_ < settings_.session_timeout;
}

void Membership::halt() {
  if (joining()) link_.hang_up();
  step_.cancel();
  next_step_.cancel();
  state_ = State::outside;
  wanted_ = true;
}

void Membership::leave(std::string reason, Callback<> done) {
  halt();
  identity_.generation.reset();
  const std::string member_id = std::exchange(identity_.member_id, {});
  const auto finish = [this, done = std::make_shared<Callback<>>(std::move(done))](const auto&...) {
    step_.cancel();
    next_step_.cancel();
    (*done)();
  };
  const bool silent = member_id.empty() || identity_.instance_id;
  next_step_.after(silent ? Duration{} : leave_patience, finish);
  if (silent) return;
  link_.call(protocol::LeaveGroupRequest{identity_.group_id, member_id, {{member_id, {}, std::move(reason)}}}, {},
             step_.guard(finish));
}

}  // namespace klog::client
