#include "controller/brokers.h"

#include "controller/partition_change.h"

namespace klog::controller {
namespace {

// `record`, which turns a broker into `next`, and what that means for each of its partitions.
metadata::Records with_partitions(const View& view, metadata::Record record, const metadata::Broker& next,
                                  bool may_have_lost_data) {
  metadata::Records records{std::move(record)};
  for (const auto& [id, topic] : view.image.topics()) {
    for (PartitionId index{}; const metadata::Partition* partition = topic.partition(index); index = successor(index)) {
      if (!metadata::contains(partition->replicas, next.id)) continue;
      PartitionChange change{view, topic, index, &next};
      change.drop_inactive();
      if (may_have_lost_data) change.distrust(next.id);
      if (may_have_lost_data && next.directory != view.image.broker(next.id)->directory)
        change.doubt_sole_heir(next.id);
      change.elect();
      change.finish(records);
    }
  }
  return records;
}

metadata::Records set_flags(const View& view, const metadata::Broker& broker, bool fenced, bool stopping) {
  if (broker.fenced == fenced && broker.stopping == stopping) return {};
  metadata::Broker next = broker;
  next.fenced = fenced;
  next.stopping = stopping;
  const metadata::BrokerChanged record{.id = broker.id, .epoch = broker.epoch, .fenced = fenced, .stopping = stopping};
  return with_partitions(view, record, next, /*may_have_lost_data=*/false);
}

}  // namespace

bool proves_end_of(const metadata::Broker& registered, bool still_connected, const metadata::Broker& newcomer) {
  const bool directory = newcomer.directory == registered.directory;
  const bool port = newcomer.peer_address == registered.peer_address;
  return still_connected ? directory && port : directory || port;
}

metadata::Records register_broker(const View& view, const Registration& registration) {
  metadata::Broker next = registration.broker;
  const metadata::Broker* last = view.image.broker(next.id);
  if (last && last->incarnation == next.incarnation) return {};

  next.epoch = successor(view.image.last_broker_epoch(next.id));
  next.fenced = true;
  next.stopping = false;
  const bool clean = last && registration.clean_epoch == last->epoch && next.directory == last->directory;
  return with_partitions(view, metadata::BrokerRegistered{next}, next, /*may_have_lost_data=*/!clean);
}

metadata::Records grant_wish(const View& view, const metadata::Broker& broker, Wish wish) {
  if (wish == Wish::serve) return broker.stopping ? metadata::Records{} : set_flags(view, broker, false, false);
  return set_flags(view, broker, broker.fenced || wish == Wish::leave, true);
}

metadata::Records fence_broker(const View& view, const metadata::Broker& broker) {
  return set_flags(view, broker, true, broker.stopping);
}

}  // namespace klog::controller
