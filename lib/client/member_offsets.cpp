#include "client/member_offsets.h"

#include "base/strings.h"
#include "client/errors.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_fetch.h"

namespace klog::client {
namespace {

constexpr protocol::Version last_commit_by_name = 9;
constexpr protocol::Version first_commit_with_instance_id = 7;
// The only version that has `require_stable` and asks about one group. Older brokers get an older one.
constexpr Terms stable_fetch_terms{.min_version = 2, .max_version = 7};

Error partition_refused(const CoordinatorLink& link, ErrorCode code, const TopicPartition& partition) {
  const bool about_topic =
      code == ErrorCode::unknown_topic_or_partition || code == ErrorCode::topic_authorization_failed;
  return about_topic ? refusal(code, partition_subject(partition)) : link.refused(code);
}

Status commit_outcome(const CoordinatorLink& link, const Result<protocol::OffsetCommitResponse>& answer) {
  if (!answer) return fail(answer.error());
  if (answer->topics.empty()) return fail(unanswered("the offsets"));
  for (const auto& topic : answer->topics) {
    for (const auto& [partition, code] : topic.partitions) {
      if (code != ErrorCode::none) return fail(partition_refused(link, code, {topic.name, partition}));
    }
  }
  return {};
}

Result<Positions> positions_in(const CoordinatorLink& link, const Result<protocol::OffsetFetchResponse>& answer) {
  if (!answer) return fail(answer.error());
  if (answer->error != ErrorCode::none) return fail(link.refused(answer->error));
  Positions positions;
  for (const auto& topic : answer->topics) {
    for (const auto& partition : topic.partitions) {
      const TopicPartition name{topic.name, partition.partition_index};
      if (partition.error != ErrorCode::none) return fail(partition_refused(link, partition.error, name));
      if (if_set(partition.committed_offset)) positions[name] = partition.committed_offset;
    }
  }
  return positions;
}

}  // namespace

struct MemberOffsets::Question {
  protocol::OffsetFetchRequest request;
  Callback<Result<Positions>> done;
  std::optional<Instant> failing_since;
  Backoff backoff;
};

MemberOffsets::MemberOffsets(Runtime runtime, const Settings& settings, CoordinatorLink& link, Membership& membership,
                             std::function<bool(const TopicPartition&)> holds, Callback<Error> on_dropped)
    : runtime_{runtime},
      settings_{settings},
      link_{link},
      membership_{membership},
      holds_{std::move(holds)},
      on_dropped_{std::move(on_dropped)},
      pause_{runtime.clock},
      turn_{runtime.clock, [this] { send_commit(); }} {}

void MemberOffsets::commit(Positions positions, Callback<Status> done) {
  commits_.push_back({std::move(positions), std::move(done)});
  turn_.request();
}

void MemberOffsets::send_commit() {
  if (commits_.empty() || sending_ || pause_.pending()) return;
  Commit& commit = commits_.front();
  if (commit.positions.empty()) return finish_commit({});
  const GroupIdentity identity = membership_.identity();
  protocol::OffsetCommitRequest request{identity.group_id, or_none(identity.generation), identity.member_id,
                                        identity.instance_id};
  for (const auto& [name, offset] : commit.positions) {
    if (!holds_(name)) return finish_commit(fail(not_ours()));
    topic_entry(request.topics, name.topic).partitions.push_back({name.partition, offset, none_of<Epoch>, ""});
  }
  if (membership_.joining()) return commit.first_sent.reset();

  Terms terms{.max_version = last_commit_by_name};
  if (identity.instance_id) terms.min_version = first_commit_with_instance_id;
  if (!commit.first_sent) commit.first_sent = runtime_.clock.now();
  sending_ = true;
  link_.call(std::move(request), terms, [this, identity](const Result<protocol::OffsetCommitResponse>& answer) {
    sending_ = false;
    const Status outcome = commit_outcome(link_, answer);
    outcome ? finish_commit({}) : on_commit_refused(outcome.error(), identity);
  });
}

void MemberOffsets::on_commit_refused(const Error& error, const GroupIdentity& sent_as) {
  if (membership_.joining() || sent_as != membership_.identity()) {  // The join will tell where the member stands.
    if (!is_retriable(error.code)) return turn_.request();
  } else if (membership_.drops_us(error)) {
    on_dropped_(error);
    return finish_commit(fail(not_ours()));
  }
  // The topic was deleted. To wait for it would hold up the rebalance that takes it away.
  if (error.code == ErrorCode::unknown_topic_or_partition) return finish_commit(fail(error));
  if (Status borne = link_.bear(error, *commits_.front().first_sent); !borne) return finish_commit(std::move(borne));
  pause_.after(backoff_.next(settings_, runtime_.random), [this] { send_commit(); });
}

void MemberOffsets::finish_commit(Status outcome) {
  Callback<Status> done = std::move(commits_.front().done);
  commits_.pop_front();
  backoff_.reset();
  turn_.request();
  done(std::move(outcome));
}

Error MemberOffsets::not_ours() const {
  return {ErrorCode::rebalance_in_progress,
          fmt::format("group {} has moved on, and takes no commit of these partitions from this member",
                      quote(settings_.group_id)),
          "their next owner reads on from the last commit"};
}

void MemberOffsets::fetch(PartitionSet partitions, Callback<Result<Positions>> done) {
  const auto question = std::make_shared<Question>();
  question->request = {.group_id = settings_.group_id, .require_stable = true};
  auto& topics = question->request.topics.emplace();
  for (const TopicPartition& name : partitions) {
    topic_entry(topics, name.topic).partition_indexes.push_back(name.partition);
  }
  question->done = std::move(done);
  ask(question);
}

void MemberOffsets::ask(const std::shared_ptr<Question>& question) {
  Terms terms = stable_fetch_terms;
  if (settings_.random_versions) terms.min_version = terms.max_version;  // Stability is not left to chance.
  link_.call(question->request, terms, [this, question](const Result<protocol::OffsetFetchResponse>& answer) {
    Result<Positions> positions = positions_in(link_, answer);
    if (positions) return question->done(std::move(positions));
    const Instant now = runtime_.clock.now();
    // A transaction ends by its own timeout, which may well be longer than ours.
    const bool outlasts =
        positions.error().code == ErrorCode::unstable_offset_commit && membership_.identity().generation;
    if (!question->failing_since || outlasts) question->failing_since = now;
    const Status borne = link_.bear(positions.error(), *question->failing_since);
    if (!borne) return question->done(fail(borne.error()));
    runtime_.clock.set_alarm(now + question->backoff.next(settings_, runtime_.random),
                             lifetime_.guard([this, question] { ask(question); }));
  });
}

}  // namespace klog::client
