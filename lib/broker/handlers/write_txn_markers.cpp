// WriteTxnMarkers. Coordinators have their own link for markers, so this comes from a tool that ends a hanging
// transaction.
#include "broker/cluster_view.h"
#include "broker/handlers.h"
#include "broker/transactions.h"

namespace klog::broker {
namespace {

// A tool may not raise the coordinator's epoch: that would fence the real one for good.
txn::Verdict verdict_of(const WriteTxnMarkersRequest::Marker& marker, const log::Log& log) {
  const log::Producers::Producer* known = log.producers().find(marker.producer_id);
  const Epoch highest = known != nullptr ? std::max(known->coordinator_epoch, Epoch{0}) : Epoch{0};
  return {.producer = producer_of(marker),
          .commit = marker.transaction_result,
          .bumped = marker.transaction_version >= txn::version_with_bumps,
          .coordinator_epoch = std::min(Epoch{marker.coordinator_epoch}, highest)};
}

}  // namespace

void handle(Broker& broker, const WriteTxnMarkersRequest& request, Reply<WriteTxnMarkersResponse> reply) {
  std::vector<WriteTxnMarkersRequest::Topic> named;
  for (const auto& marker : request.markers) named.insert(named.end(), marker.topics.begin(), marker.topics.end());
  if (names_too_many(named, &WriteTxnMarkersRequest::Topic::partition_indexes, reply)) return;

  const ClusterView view{broker, reply.caller()};
  const auto all = gather(broker, std::move(reply));
  all->response.markers.reserve(request.markers.size());
  for (const WriteTxnMarkersRequest::Marker& marker : request.markers) {
    auto& topics = all->response.markers.emplace_back(marker.producer_id).topics;
    topics.reserve(marker.topics.size());
    for (const WriteTxnMarkersRequest::Topic& topic : marker.topics) {
      auto& results = topics.emplace_back(topic.name).partitions;
      results.reserve(topic.partition_indexes.size());
      for (const PartitionId index : topic.partition_indexes) {
        ErrorCode& error = results.emplace_back(index).error;
        const auto partition = view.led_partition({.name = topic.name}, index);
        if (!partition || !if_set(marker.producer_id) || !if_set(marker.producer_epoch)) {
          error = partition ? ErrorCode::invalid_request : partition.error();
          continue;
        }
        txn::write_marker(**partition, verdict_of(marker, (*partition)->log()), broker.runtime().clock.wall_time(),
                          [all, &error](ErrorCode outcome) { error = outcome; });
      }
    }
  }
}

}  // namespace klog::broker
