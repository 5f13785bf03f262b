// ListOffsets. The ends of a log are known at once; a search by time reads it on a worker.
#include <list>

#include "broker/broker.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/handlers/leadership_proof.h"
#include "tiered/tiering.h"

namespace klog::broker {
namespace {

class OffsetListing : public std::enable_shared_from_this<OffsetListing> {
 public:
  OffsetListing(Broker& broker, const ListOffsetsRequest& request, Reply<ListOffsetsResponse> reply)
      : broker_{broker},
        reply_{std::move(reply)},
        committed_only_{request.isolation_level == IsolationLevel::read_committed} {}

  void start(const ListOffsetsRequest& request) {
    const ClusterView view{broker_, reply_.caller()};
    std::set<metadata::PartitionKey> seen;
    // Sized first, because searches keep references to their results.
    response_.topics.reserve(request.topics.size());
    for (const auto& topic : request.topics) {
      auto& results = response_.topics.emplace_back(topic.name).partitions;
      results.reserve(topic.partitions.size());
      for (const auto& wanted : topic.partitions) {
        ListOffsetsResponse::Partition& result = results.emplace_back(wanted.partition_index);
        const auto partition = view.led_partition({topic.name}, wanted.partition_index, wanted.current_leader_epoch);
        if (!partition) {
          result.error = partition.error();
        } else if (!seen.insert((*partition)->key()).second) {
          result.error = ErrorCode::invalid_request;
        } else {
          look_up(*partition, wanted.timestamp, result);
        }
      }
    }
    finish_one();
  }

 private:
  void look_up(const std::shared_ptr<replication::Partition>& partition, Timestamp wanted,
               ListOffsetsResponse::Partition& result) {
    using Request = ListOffsetsRequest;
    const log::Log& log = partition->log();
    if (wanted == Request::earliest || wanted == Request::earliest_local) {
      result.offset = wanted == Request::earliest ? log.start_offset() : log.local_start_offset();
      result.leader_epoch = or_none(log.epoch_at(result.offset));
    } else if (wanted == Request::latest_tiered || wanted == Request::earliest_pending_upload) {
      result.offset = or_none(tier_border(*partition, wanted == Request::latest_tiered));
      if (if_set(result.offset)) result.leader_epoch = or_none(log.epoch_at(result.offset));
    } else if (wanted < Request::earliest_pending_upload) {
      result.error = ErrorCode::unsupported_version;
    } else if (!partition->knows_high_watermark()) {
      // An answer now could lie before one that the last leader gave.
      result.error = reply_.version() >= 5 ? ErrorCode::offset_not_available : ErrorCode::leader_not_available;
    } else if (wanted == Request::latest) {
      result.offset = visible_end(log);
      result.leader_epoch = partition->leader_epoch();
    } else {
      search(partition, wanted, result);
    }
  }

  // The last offset that is uploaded, or the first that is not.
  std::optional<Offset> tier_border(const replication::Partition& partition, bool last_uploaded) const {
    const log::Log& log = partition.log();
    const metadata::Tier& tier = broker_.image().tier(partition.key());
    if (!tier.from(log.start_offset()).empty()) return last_uploaded ? tier.end() - 1 : tier.end();
    return log.config().tiered && !last_uploaded ? std::optional{log.start_offset()} : std::nullopt;
  }

  void search(const std::shared_ptr<replication::Partition>& partition, Timestamp wanted,
              ListOffsetsResponse::Partition& result) {
    ++unfinished_;
    auto done = [self = shared_from_this(), partition, epoch = partition->leader_epoch(),
                 &result](const Result<std::optional<log::TimedOffset>>& found) {
      result.error = partition->check_leader(epoch);
      if (result.error == ErrorCode::none && !found) result.error = ErrorCode::kafka_storage_error;
      if (result.error == ErrorCode::none && *found && (*found)->offset < self->visible_end(partition->log())) {
        result.timestamp = (*found)->timestamp;
        result.offset = (*found)->offset;
        result.leader_epoch = (*found)->leader_epoch;
      } else if (result.error == ErrorCode::none) {
        return self->confirm_absence(partition, result);
      }
      self->finish_one();
    };
    if (wanted == ListOffsetsRequest::max_timestamp)
      return broker_.tiering()->find_largest_timestamp(partition, std::move(done));
    broker_.tiering()->find_by_time(partition, wanted, std::move(done));
  }

  // A successor may have such a record, and a client that hears of none goes to the end of the log.
  void confirm_absence(std::shared_ptr<replication::Partition> partition, ListOffsetsResponse::Partition& result) {
    reply_.responder().adopt(shared_from_this());
    proofs_.emplace_back(broker_, std::move(partition), [this, &result](bool leads) {
      if (!leads) result.error = ErrorCode::not_leader_or_follower;
      finish_one();
    });
  }

  Offset visible_end(const log::Log& log) const {
    return committed_only_ ? log.last_stable_offset() : log.high_watermark();
  }

  void finish_one() {
    if (--unfinished_ == 0) reply_.send(response_);
  }

  Broker& broker_;
  Reply<ListOffsetsResponse> reply_;
  bool committed_only_;
  ListOffsetsResponse response_;
  int unfinished_ = 1;  // Searches, and start() itself.
  std::list<LeadershipProof> proofs_;
};

}  // namespace

void handle(Broker& broker, const ListOffsetsRequest& request, Reply<ListOffsetsResponse> reply) {
  std::make_shared<OffsetListing>(broker, request, std::move(reply))->start(request);
}

}  // namespace klog::broker
