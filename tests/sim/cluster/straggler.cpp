#include "sim/cluster/straggler.h"

#include "protocol/messages/add_partitions_to_txn.h"
#include "protocol/messages/end_txn.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/produce.h"
#include "record/builder.h"

namespace klog::sim {

Straggler::Straggler(SimCluster& cluster, std::string topic, int partitions)
    : cluster_{cluster},
      runtime_{cluster.world().host("straggler").runtime()},
      settings_{cluster.client_settings()},
      topic_{std::move(topic)},
      partitions_{partitions} {
  settings_.request_timeout = 3s;
  keep_starting();
}

template <class Request>
void Straggler::broadcast(Lane lane, const Request& request, client::Terms terms, auto on_answer) {
  for (const Address& address : settings_.bootstrap) {
    client::Channel& channel =
        channels_.try_emplace({address, lane}, runtime_, settings_, address, [] {}).first->second;
    channel.call(request, terms, lifetime_.guard([on_answer](const Result<typename Request::Response>& answer) {
      if (answer) on_answer(*answer);
    }));
  }
}

// Mostly within a few trips over the network.
void Straggler::later(Callback<> action) {
  const Duration longest = runtime_.random.one_in(4) ? Duration{3s} : runtime_.random.one_in(2) ? 20ms : 3ms;
  cluster_.world().after(cluster_.world().between(0s, longest), lifetime_.guard(std::move(action)));
}

void Straggler::echo(const std::string& id, txn::Producer producer, bool commit) {
  for (auto copies = runtime_.random.between(1, 2); copies > 0; --copies) {
    later([this, request = protocol::EndTxnRequest{id, producer.id, producer.epoch, commit}] {
      broadcast(Lane::control, request, {.min_version = 5}, [](const auto&) {});
    });
  }
}

void Straggler::keep_starting() {
  const std::string id = fmt::format("straggler{}", ++rounds_);
  broadcast(Lane::control, protocol::InitProducerIdRequest{id, 2000}, {}, [this, id](const auto& answer) {
    if (answer.error == ErrorCode::none) add_partition(id, {answer.producer_id, answer.producer_epoch});
  });
  cluster_.world().after(cluster_.world().between(0s, 2s), lifetime_.guard([this] { keep_starting(); }));
}

void Straggler::add_partition(const std::string& id, txn::Producer producer) {
  const auto partition = static_cast<PartitionId>(runtime_.random.between(0, partitions_ - 1));
  if (runtime_.random.one_in(4)) return race(id, producer, partition, true);
  const protocol::AddPartitionsToTxnRequest request{{}, id, producer.id, producer.epoch, {{topic_, {partition}}}};
  broadcast(Lane::control, request, {.max_version = 3}, [=, this](const auto& answer) {
    const ErrorCode error = answer.results_by_topic_v3_and_below.at(0).results_by_partition.at(0).partition_error;
    if (error == ErrorCode::none) race(id, producer, partition, false);
  });
}

void Straggler::race(const std::string& id, txn::Producer producer, PartitionId partition, bool bumps) {
  later([=, this] {
    record::BatchBuilder batch;
    batch.append(runtime_.clock.wall_time(), key, "late");
    const Payload records{batch.finish(record::Codec::none, {producer.id, producer.epoch, 0, true})};
    const protocol::ProduceRequest request{.transactional_id = id,
                                           .acks = -1,
                                           .timeout_ms = 1000,
                                           .topic_data = {{.name = topic_, .partition_data = {{partition, records}}}}};
    broadcast(Lane::records, request, bumps ? client::Terms{12, 12} : client::Terms{3, 11}, [](const auto&) {});
  });
  for (auto copies = runtime_.random.between(1, 2); copies > 0; --copies) {
    later([=, this] {
      broadcast(Lane::control, protocol::EndTxnRequest{id, producer.id, producer.epoch, false},
                bumps ? client::Terms{5, 5} : client::Terms{0, 4}, [](const auto&) {});
    });
  }
}

}  // namespace klog::sim
