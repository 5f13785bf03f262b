#pragma once

#include <map>
#include <span>

#include "client/cluster.h"
#include "client/partition_queue.h"
#include "protocol/messages/produce.h"

namespace klog::client {

// The half of a producer that talks to leaders: it puts due batches into requests and tells the queues how they ended.
// Threads: the loop only. All that it is given must outlive it.
class Sender {
 public:
  // `on_progress` says that another call of send() is worthwhile. Outside transactions there is no gate.
  Sender(Runtime runtime, const Settings& settings, Cluster& cluster, TransactionGate* gate, Callback<> on_progress);

  // Sends what is due and fails what is too old. Says when to call again, if nothing else happens.
  Instant send(std::span<PartitionQueue* const> queues, Duration linger);

 private:
  struct Parcel {
    PartitionQueue* queue;
    std::uint64_t serial;
    TopicId topic_id;
  };

  void fail_hopeless(PartitionQueue& queue, Instant now);
  bool has_producer_id(std::span<PartitionQueue* const> queues);
  void request_producer_id(NodeId broker);
  Instant send_to(NodeId leader, std::span<PartitionQueue* const> queues, Duration linger);
  void send_request(NodeId leader, std::span<PartitionQueue* const> queues);
  void settle(NodeId leader, std::span<const Parcel> parcels, const Result<protocol::ProduceResponse>& response);

  Runtime runtime_;
  const Settings& settings_;
  Cluster& cluster_;
  TransactionGate* gate_;
  Callback<> on_progress_;
  std::map<NodeId, std::size_t> in_flight_;

  std::optional<ProducerId> producer_id_;
  bool awaiting_id_ = false;
  std::optional<Error> id_error_;
  Backoff id_backoff_;
  Timer id_timer_;
};

}  // namespace klog::client
