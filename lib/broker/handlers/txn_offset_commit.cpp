// TxnOffsetCommit: an OffsetCommit that passes the gate of its partition of __consumer_offsets, as a Produce would.
#include "broker/groups.h"
#include "broker/handlers.h"
#include "broker/transactions.h"
#include "coordinator/placement.h"

namespace klog::broker {
namespace {

constexpr Version first_txn_commit_with_abortable = 4;
constexpr Version first_txn_commit_that_adds = 5;
constexpr Version first_txn_commit_with_topic_ids = 6;

class TransactionalCommit : public std::enable_shared_from_this<TransactionalCommit> {
 public:
  TransactionalCommit(Broker& broker, TxnOffsetCommitRequest request, Reply<TxnOffsetCommitResponse> reply)
      : broker_{broker}, request_{std::move(request)}, reply_{std::move(reply)} {}

  void start() {
    if (request_.group_id.empty()) return refuse(ErrorCode::invalid_group_id);
    if (!if_set(request_.producer_id) || !if_set(request_.producer_epoch))
      return refuse(ErrorCode::invalid_producer_id_mapping);
    const metadata::Topic* offsets = broker_.image().topic(metadata::offsets_topic);
    if (offsets == nullptr) return refuse(ErrorCode::not_coordinator);
    const PartitionId index = coordinator::partition_for(request_.group_id, offsets->partitions.size());
    std::shared_ptr<replication::Partition> partition = broker_.replicas()->find({offsets->id, index});
    if (!partition) return refuse(ErrorCode::not_coordinator);
    broker_.transactions()->gate().admit(
        {.transactional_id = request_.transactional_id,
         .producer = producer_of(request_),
         .adds = reply_.version() >= first_txn_commit_that_adds,
         .partitions = {std::move(partition)}},
        [self = shared_from_this()](const std::vector<Status>& admitted) { self->commit(admitted.front()); });
  }

 private:
  void commit(const Status& admitted) {
    if (!admitted) return refuse(admitted.error().code);
    const Result<group::Shard*> shard = broker_.groups()->find(request_.group_id);
    if (!shard) return refuse(shard.error().code);
    coordinator::reply_on_commit<OffsetCommitResponse>(
        (*shard)->journal(), (*shard)->commit(as_offset_commit(), client()),
        [self = shared_from_this()](const Result<OffsetCommitResponse>& committed) { self->finish(committed); });
  }

  OffsetCommitRequest as_offset_commit() const {
    OffsetCommitRequest plain{.group_id = request_.group_id,
                              .generation_id_or_member_epoch = request_.generation_id_or_member_epoch,
                              .member_id = request_.member_id,
                              .group_instance_id = request_.group_instance_id};
    for (const TxnOffsetCommitRequest::Topic& topic : request_.topics) {
      auto& partitions = plain.topics.emplace_back(topic.name, topic.topic_id).partitions;
      for (const auto& [index, offset, leader_epoch, metadata] : topic.partitions) {
        partitions.push_back({index, offset, leader_epoch, metadata});
      }
    }
    return plain;
  }

  // With the version of OffsetCommit that names topics in the same way.
  group::Client client() const {
    group::Client client = client_of(reply_);
    client.version = reply_.version() >= first_txn_commit_with_topic_ids ? 10 : 9;
    client.producer = {.id = request_.producer_id, .epoch = request_.producer_epoch, .transactional = true};
    return client;
  }

  void finish(const Result<OffsetCommitResponse>& committed) {
    if (!committed) return refuse(committed.error().code);
    TxnOffsetCommitResponse response;
    for (const OffsetCommitResponse::Topic& topic : committed->topics) {
      auto& results = response.topics.emplace_back(topic.name, topic.topic_id).partitions;
      for (const auto& [index, error] : topic.partitions) results.push_back({index, error});
    }
    reply_.send(response);
  }

  void refuse(ErrorCode error) {
    if (error == ErrorCode::not_leader_or_follower) error = ErrorCode::not_coordinator;
    const bool is_outdated = error == ErrorCode::stale_member_epoch || error == ErrorCode::group_id_not_found;
    if (is_outdated && reply_.version() < first_txn_commit_with_topic_ids) error = ErrorCode::illegal_generation;
    reply_.send(refuse_commit<TxnOffsetCommitResponse>(
        request_, abortable_error(error, reply_.version() >= first_txn_commit_with_abortable)));
  }

  Broker& broker_;
  TxnOffsetCommitRequest request_;
  Reply<TxnOffsetCommitResponse> reply_;
};

}  // namespace

void handle(Broker& broker, TxnOffsetCommitRequest request, Reply<TxnOffsetCommitResponse> reply) {
  std::make_shared<TransactionalCommit>(broker, std::move(request), std::move(reply))->start();
}

}  // namespace klog::broker
