// Fetch. It keeps no sessions, which the protocol allows: every response lists every partition.
#include <map>

#include "broker/broker.h"
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/handlers/leadership_proof.h"
#include "tiered/tiering.h"

namespace klog::broker {
namespace {

constexpr Version first_fetch_with_topic_ids = 13;
// Unlike the disk, the object store is waited for only so long. The download goes on, for the next fetch.
constexpr Duration remote_patience = 500ms;

// A fetch that reads its partitions again whenever one of them has news, until it has enough or its time is up.
class LongPoll {
 public:
  LongPoll(Broker& broker, FetchRequest request, Reply<FetchResponse> reply)
      : broker_{broker},
        request_{std::move(request)},
        reply_{std::move(reply)},
        expired_{request_.max_wait_ms <= 0},
        poll_{broker.runtime().clock, [this] { poll(); }},
        deadline_{broker.runtime().clock},
        remote_deadline_{broker.runtime().clock} {}

  // The connection owns a fetch that has to wait, so a client that leaves takes it along.
  static void start(const std::shared_ptr<LongPoll>& self) {
    if (self->poll()) return;
    self->subscribe();
    self->reply_.responder().adopt(self);
  }

 private:
  // What one pass over the partitions has found.
  struct Tally {
    std::size_t room = 0;
    // The room that downloads from the object store are to fill, if there are any. Local records may still take it.
    std::optional<std::size_t> downloading;
    std::int64_t bytes = 0;
    bool urgent = false;   // Waiting would only delay an error.
    bool full = false;     // Records did not fit.
    bool pending = false;  // A read will complete later.
    bool unsure = false;   // The client is ahead of a log, and it is not known yet whose fault that is.
  };

  ClusterView::TopicRef name_of(const FetchRequest::Topic& topic) const {
    if (reply_.version() >= first_fetch_with_topic_ids) return {.id = topic.topic_id};
    return {.name = topic.topic};
  }

  // Returns whether the fetch is answered.
  bool poll() {
    if (answered_) return true;
    const ClusterView view{broker_, reply_.caller()};
    const std::int64_t limit = std::clamp<std::int64_t>(request_.max_bytes, 0, broker_.config().fetch_max_bytes);
    Tally tally{.room = static_cast<std::size_t>(limit)};
    FetchResponse response;
    for (const FetchRequest::Topic& topic : request_.topics) {
      auto& results = response.responses.emplace_back(topic.topic, topic.topic_id).partitions;
      for (const FetchRequest::Partition& wanted : topic.partitions) {
        FetchResponse::Partition& result = results.emplace_back(wanted.partition);
        const auto partition = view.led_partition(name_of(topic), wanted.partition, wanted.current_leader_epoch);
        result.error = partition ? read(*partition, wanted, tally, result) : partition.error();
        if (result.error == ErrorCode::none) continue;
        tally.urgent = true;
        result.high_watermark = none_of<Offset>;
        result.current_leader = view.redirect(name_of(topic), wanted.partition, result.error, response.node_endpoints);
      }
    }
    if (tally.unsure) return false;
    if (tally.downloading && tally.bytes == 0 && !tally.urgent && waits_for_store()) return false;
    const bool enough = tally.full || tally.bytes >= request_.min_bytes || request_.topics.empty();
    if (!tally.urgent && ((tally.pending && tally.bytes == 0) || !(enough || expired_))) return false;
    broker_.traffic().bytes_out += tally.bytes;
    reply_.send(response);
    return answered_ = true;
  }

  bool waits_for_store() {
    if (!std::exchange(has_waited_for_store_, true)) remote_deadline_.after(remote_patience, [this] { poll(); });
    return remote_deadline_.pending();
  }

  ErrorCode read(const std::shared_ptr<replication::Partition>& partition, const FetchRequest::Partition& wanted,
                 Tally& tally, FetchResponse::Partition& result) {
    log::Log& log = partition->log();
    result.high_watermark = log.high_watermark();
    result.last_stable_offset = log.last_stable_offset();
    result.log_start_offset = log.start_offset();
    if (wanted.fetch_offset > log.end_offset()) {
      const std::optional<bool> leads = prove_leadership(partition);
      tally.unsure |= !leads.has_value();
      if (leads != true) return ErrorCode::not_leader_or_follower;
    }
    if (if_set(wanted.last_fetched_epoch)) {
      const log::EpochEnd ours = log.end_of_epoch(wanted.last_fetched_epoch);
      if (ours.epoch < wanted.last_fetched_epoch || ours.end_offset < wanted.fetch_offset) {
        result.diverging_epoch = {ours.epoch, ours.end_offset};
        tally.urgent = true;
        return ErrorCode::none;
      }
    }

    const bool committed_only = request_.isolation_level == IsolationLevel::read_committed;
    const bool is_remote = wanted.fetch_offset < log.first_held_offset();
    const bool is_behind_download = is_remote && tally.downloading;
    const std::size_t spoken_for = is_behind_download ? std::min(*tally.downloading, tally.room) : 0;
    const log::ReadRequest request{
        .from = wanted.fetch_offset,
        .up_to = committed_only ? log::UpTo::last_stable : log::UpTo::high_watermark,
        .max_bytes =
            std::min(tally.room - spoken_for, static_cast<std::size_t>(std::max(wanted.partition_max_bytes, 0))),
        // Else a batch above both limits would stop the consumer for good.
        .at_least_one = tally.bytes == 0 && !tally.pending && !is_behind_download};
    Result<log::Read> read = broker_.tiering()->read(*partition, request, lifetime_.guard([this] { poll_.request(); }));
    if (!read) return read_failure(log, read.error());

    if (is_remote && std::exchange(read->pending, false)) tally.downloading = spoken_for + request.max_bytes;
    // A read that completes later has its room kept, so that no more is brought from the disk than one response holds.
    tally.room -= std::min(tally.room, read->pending ? request.max_bytes : read->batches.size());
    tally.bytes += std::ssize(read->batches);
    tally.full |= read->more;
    tally.pending |= read->pending;
    result.records = std::move(read->batches);
    if (committed_only) result.aborted_transactions.emplace();
    for (const auto& aborted : read->aborted)
      result.aborted_transactions->push_back({aborted.producer, aborted.first_offset});
    return ErrorCode::none;
  }

  // Empty until the verdict is in, which is news.
  std::optional<bool> prove_leadership(const std::shared_ptr<replication::Partition>& partition) {
    const auto on_verdict = [this](bool) { poll_.request(); };
    return proofs_.try_emplace(partition->key(), broker_, partition, on_verdict).first->second.verdict();
  }

  ErrorCode read_failure(const log::Log& log, const Error& error) const {
    reply_.explain(error);
    if (error.code == ErrorCode::offset_out_of_range) return error.code;
    // These two were logged when they were found.
    if (error.code != ErrorCode::corrupt_message && error.code != ErrorCode::store_unavailable)
      broker_.runtime().logger.error("cannot read {}: {}", log.name(), error);
    return reply_.version() >= 6 ? ErrorCode::kafka_storage_error : ErrorCode::not_leader_or_follower;
  }

  void subscribe() {
    const ClusterView view{broker_, reply_.caller()};
    on_news_ = std::make_shared<Callback<>>([this] { poll_.request(); });
    for (const FetchRequest::Topic& topic : request_.topics) {
      for (const FetchRequest::Partition& wanted : topic.partitions) {
        const auto partition = view.led_partition(name_of(topic), wanted.partition);
        if (partition) {
          (*partition)->committed().subscribe(on_news_);
        } else {
          poll_.request();
        }
      }
    }
    deadline_.after(from_millis(request_.max_wait_ms), [this] {
      expired_ = true;
      poll();
    });
  }

  Broker& broker_;
  FetchRequest request_;
  Reply<FetchResponse> reply_;
  bool expired_;
  bool answered_ = false;
  bool has_waited_for_store_ = false;
  replication::Signal::Subscriber on_news_;
  Deferred poll_;
  Timer deadline_, remote_deadline_;
  std::map<metadata::PartitionKey, LeadershipProof> proofs_;
  Lifetime lifetime_;
};

}  // namespace

void handle(Broker& broker, FetchRequest request, Reply<FetchResponse> reply) {
  const bool is_full = request.session_epoch == 0 || request.session_epoch == -1;
  if (!is_full) return reply.send({.error = ErrorCode::fetch_session_id_not_found});
  if (names_too_many(request.topics, &FetchRequest::Topic::partitions, reply)) return;
  LongPoll::start(std::make_shared<LongPoll>(broker, std::move(request), std::move(reply)));
}

}  // namespace klog::broker
