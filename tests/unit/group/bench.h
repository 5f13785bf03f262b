// One shard on a log in memory, where all that is appended is committed.
#pragma once

#include "group/shard.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog::group {

using namespace protocol;

class Bench : public coordinator::Journal {
 public:
  static constexpr TopicId orders{1, 1};

  Bench() {
    config.initial_rebalance_delay = {};
    create_topic("orders", orders, 4);
    fail_over();
  }

  Status append(Bytes batch) override {
    if (log_is_down) return fail(ErrorCode::coordinator_not_available);
    replay(log.emplace_back(std::move(batch)));
    return {};
  }
  void when_committed(Callback<ErrorCode> done) override { done(ErrorCode::none); }
  void confirm_leadership() override {}
  Epoch epoch() const override { return {}; }

  void fail_over() {
    shard.emplace(surroundings, *this);
    for (const Bytes& batch : log) replay(batch);
    shard->activate();
  }
  void pass(Duration span) {
    world.run_until([] { return false; }, span);
  }

  void change(const metadata::Record& record) {
    metadata::Changes changes;
    must(image.replay(record, changes));
    ++surroundings.topics_version;
  }
  void create_topic(const std::string& name, TopicId id, std::size_t partitions) {
    if (image.brokers().empty()) change(metadata::BrokerRegistered{{.id = NodeId{1}}});
    const metadata::Partition partition{.replicas = {NodeId{1}}};
    change(metadata::TopicCreated{{.id = id, .name = name, .partitions = std::vector(partitions, partition)}});
  }

  // These two are about one partition of "orders".
  ErrorCode commit(std::int64_t offset, const std::string& member = "", Generation generation = Generation{-1},
                   PartitionId index = {}) {
    const auto response = shard->commit({.group_id = "g",
                                         .generation_id_or_member_epoch = generation,
                                         .member_id = member,
                                         .topics = {{.name = "orders", .partitions = {{index, Offset{offset}}}}}},
                                        client);
    return response ? response->topics.at(0).partitions.at(0).error : response.error().code;
  }
  OffsetFetchResponse::Partition fetch() {
    const OffsetFetchRequest::Topic wanted{.name = "orders", .partition_indexes = {PartitionId{0}}};
    return must(shard->fetch({.group_id = "g", .topics = std::vector{wanted}}, client)).at(0).partitions.at(0);
  }
  std::string state() { return shard->list().empty() ? "Dead" : shard->list().at(0).group_state; }

  sim::World world;
  config::GroupConfig config;
  metadata::Image image;
  Surroundings surroundings{world.host("broker").runtime(), config, [this]() -> auto& { return image; }};
  Client client{.id = "test", .host = "/here", .version = 9};
  std::vector<Bytes> log;
  bool log_is_down = false;
  std::optional<Shard> shard;

 private:
  void replay(const Bytes& bytes) {
    const record::BatchView batch{bytes.data()};
    auto reader = must(record::RecordReader::open(batch));
    for (record::Record record; reader.next(record);) must(shard->replay(batch, record));
  }
};

}  // namespace klog::group
