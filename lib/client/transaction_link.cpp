#include "client/transaction_link.h"

#include <algorithm>

#include "base/strings.h"
#include "client/errors.h"
#include "protocol/messages/add_offsets_to_txn.h"
#include "protocol/messages/add_partitions_to_txn.h"
#include "protocol/messages/api_versions.h"
#include "protocol/messages/end_txn.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/produce.h"
#include "protocol/messages/txn_offset_commit.h"

namespace klog::client {
namespace {

// Of EndTxn and TxnOffsetCommit, whose versions tell a broker which transaction version is meant.
constexpr Terms ending_terms_for(TransactionVersion version) {
  return version == TransactionVersion::v2 ? Terms{.min_version = 5, .max_version = 5} : Terms{.max_version = 4};
}

bool offers_transaction_version_2(const protocol::ApiVersionsResponse& answer) {
  const auto serves = [&](const protocol::Api& api, protocol::Version version) {
    return std::ranges::any_of(answer.api_keys,
                               [&](const auto& one) { return one.api_key == api.key && one.max_version >= version; });
  };
  const bool finalized = std::ranges::any_of(answer.finalized_features, [](const auto& feature) {
    return feature.name == "transaction.version" && feature.max_version_level >= 2;
  });
  return finalized && serves(protocol::ProduceRequest::api, 12) && serves(protocol::EndTxnRequest::api, 5) &&
         serves(protocol::TxnOffsetCommitRequest::api, 5);
}

// Anything else, even "not the coordinator", can come from one that had written its decision already.
bool leaves_transaction_as_it_was(ErrorCode code) {
  using enum ErrorCode;
  return !is_retriable(code) ? code != unknown_server_error : code == connection_refused || code == cluster_unreachable;
}

Error offsets_refused(const CoordinatorLink& link, ErrorCode code, const GroupIdentity& member,
                      const TopicPartition& partition) {
  using enum ErrorCode;
  if (code == unknown_topic_or_partition || code == topic_authorization_failed) {
    return refusal(code, partition_subject(partition));
  }
  if (code != illegal_generation && code != unknown_member_id && code != rebalance_in_progress)
    return link.refused(code);
  return {
      code,
      fmt::format("group {} has moved on, and takes no offsets from this consumer ({})", quote(member.group_id), code),
      "abort the transaction, and read on from the group's offsets"};
}

}  // namespace

template <class Request>
struct TransactionLink::Errand {
  CoordinatorLink& link;
  Request request;
  Terms terms;
  Judge<Request> judge;
  Callback<Status> done;
  Instant started;
  std::uint64_t era;
  Backoff backoff;
};

TransactionLink::TransactionLink(Runtime runtime, const Settings& settings)
    : runtime_{runtime},
      settings_{settings},
      id_{settings.transactional_id.value_or("")},
      coordinator_{runtime, settings, protocol::CoordinatorType::transaction, id_} {}

template <class Request>
void TransactionLink::insist(CoordinatorLink& link, Request request, Terms terms, Judge<Request> judge,
                             Callback<Status> done) {
  attempt(std::make_shared<Errand<Request>>(
      Errand<Request>{link, std::move(request), terms, std::move(judge), std::move(done), runtime_.clock.now(), era_}));
}

template <class Request>
void TransactionLink::attempt(const std::shared_ptr<Errand<Request>>& errand) {
  errand->link.call(errand->request, errand->terms, [this, errand](const Result<typename Request::Response>& answer) {
    const Status outcome = answer ? errand->judge(*answer) : fail(answer.error());
    if (outcome) return errand->done({});
    const bool in_doubt = !leaves_transaction_as_it_was(outcome.error().code);
    has_strays_ |= in_doubt && !answer;
    end_in_doubt_ |= in_doubt && std::is_same_v<Request, protocol::EndTxnRequest>;
    if (Status borne = errand->link.bear(outcome.error(), errand->started); !borne)
      return errand->done(std::move(borne));
    runtime_.clock.set_alarm(
        runtime_.clock.now() + errand->backoff.next(settings_, runtime_.random),
        lifetime_.guard([this, errand, outcome] { errand->era == era_ ? attempt(errand) : errand->done(outcome); }));
  });
}

Status TransactionLink::verdict_on(ErrorCode code) const {
  return code == ErrorCode::none ? Status{} : fail(coordinator_.refused(code));
}

void TransactionLink::init(Callback<Status> done) {
  const bool wants_2 = settings_.transaction_version ? settings_.transaction_version == TransactionVersion::v2
                                                     : !settings_.random_versions || runtime_.random.between(0, 1) == 1;
  writer_ = {};
  if (!wants_2) return ask_for_epoch({}, std::move(done));
  const auto judge = [this](const protocol::ApiVersionsResponse& answer) {
    if (offers_transaction_version_2(answer)) writer_.version = TransactionVersion::v2;
    return Status{};
  };
  // A connection's own greeting may have been of a version without features.
  insist(coordinator_,
         protocol::ApiVersionsRequest{.client_software_name = "klog", .client_software_version = KLOG_VERSION},
         {.min_version = 3, .max_version = 4}, judge, [this, done = std::move(done)](Status asked) mutable {
           if (!asked && asked.error().code != ErrorCode::unsupported_version) return done(std::move(asked));
           ask_for_epoch({}, std::move(done));
         });
}

void TransactionLink::renew_epoch(Callback<Status> done) { ask_for_epoch({.min_version = 3}, std::move(done)); }

void TransactionLink::ask_for_epoch(Terms terms, Callback<Status> done) {
  const auto judge = [this](const protocol::InitProducerIdResponse& answer) -> Status {
    KLOG_TRY(verdict_on(answer.error));
    writer_ = {answer.producer_id, answer.producer_epoch, writer_.version};
    has_strays_ = end_in_doubt_ = false;
    return {};
  };
  insist(coordinator_,
         protocol::InitProducerIdRequest{id_, wire_millis(settings_.transaction_timeout), writer_.id, writer_.epoch},
         terms, judge, std::move(done));
}

void TransactionLink::add_partitions(const PartitionSet& partitions, Callback<Status> done) {
  protocol::AddPartitionsToTxnRequest request{{}, id_, writer_.id, writer_.epoch};
  auto& topics = request.v3_and_below_topics;
  for (const TopicPartition& name : partitions) {
    topic_entry(topics, name.topic).partitions.push_back(name.partition);
  }
  const auto judge = [this](const protocol::AddPartitionsToTxnResponse& answer) -> Status {
    using enum ErrorCode;
    Status outcome = answer.results_by_topic_v3_and_below.empty() ? fail(unanswered("the partitions")) : Status{};
    for (const auto& topic : answer.results_by_topic_v3_and_below) {
      for (const auto& [partition, code] : topic.results_by_partition) {
        if (code == unknown_topic_or_partition || code == topic_authorization_failed) {
          return fail(refusal(code, partition_subject({topic.name, partition})));
        }
        if (code != none) outcome = verdict_on(code);  // It may only say that another partition is to blame.
      }
    }
    return outcome;
  };
  insist(coordinator_, std::move(request), {.max_version = 3}, judge, std::move(done));
}

void TransactionLink::add_offsets(const GroupIdentity& member, const Positions& positions, Callback<Status> done) {
  if (writer_.version == TransactionVersion::v2) return commit_offsets(member, positions, std::move(done));
  insist(
      coordinator_, protocol::AddOffsetsToTxnRequest{id_, writer_.id, writer_.epoch, member.group_id}, {},
      [this](const protocol::AddOffsetsToTxnResponse& answer) { return verdict_on(answer.error); },
      [this, member, positions, era = era_, done = std::move(done)](Status added) mutable {
        if (!added) return done(std::move(added));
        era == era_ ? commit_offsets(member, positions, std::move(done)) : done(fail(ErrorCode::cancelled));
      });
}

void TransactionLink::commit_offsets(const GroupIdentity& member, const Positions& positions, Callback<Status> done) {
  protocol::TxnOffsetCommitRequest request{id_,
                                           member.group_id,
                                           writer_.id,
                                           writer_.epoch,
                                           or_none(member.generation),
                                           member.member_id,
                                           member.instance_id};
  for (const auto& [name, offset] : positions) {
    topic_entry(request.topics, name.topic).partitions.push_back({name.partition, offset, none_of<Epoch>, ""});
  }
  Terms terms = ending_terms_for(writer_.version);
  if (member.generation) terms.min_version = std::max<protocol::Version>(terms.min_version, 3);
  CoordinatorLink& link =
      groups_.try_emplace(member.group_id, runtime_, settings_, protocol::CoordinatorType::group, member.group_id)
          .first->second;
  const auto judge = [&link, member](const protocol::TxnOffsetCommitResponse& answer) -> Status {
    if (answer.topics.empty()) return fail(unanswered("the offsets"));
    for (const auto& topic : answer.topics) {
      for (const auto& [partition, code] : topic.partitions) {
        if (code != ErrorCode::none) return fail(offsets_refused(link, code, member, {topic.name, partition}));
      }
    }
    return {};
  };
  insist(link, std::move(request), terms, judge, std::move(done));
}

void TransactionLink::end(bool commit, Callback<Status> done) {
  const auto judge = [this](const protocol::EndTxnResponse& answer) -> Status {
    KLOG_TRY(verdict_on(answer.error));
    end_in_doubt_ = false;
    if (!if_set(answer.producer_id)) return {};
    writer_ = {answer.producer_id, answer.producer_epoch, writer_.version};
    has_strays_ = false;
    return {};
  };
  insist(coordinator_, protocol::EndTxnRequest{id_, writer_.id, writer_.epoch, commit},
         ending_terms_for(writer_.version), judge, std::move(done));
}

}  // namespace klog::client
