#include "sim/stories/tier_story.h"

#include "client/consumer.h"
#include "tiered/layout.h"

namespace klog::sim {
namespace {

config::Properties tiered_topic(config::Properties more) {
  more.insert({{"remote.storage.enable", "true"}, {"segment.bytes", "1024"}, {"local.retention.bytes", "1"}});
  return more;
}

}  // namespace

TierStory::TierStory(config::Properties more)
    : Story{{{"log.retention.check.interval.ms", "1000"}, {"remote.storage.sweep.interval.ms", "30000"}},
            tiered_topic(std::move(more))} {}

void TierStory::fill(int count) {
  for (; count > 0; --count) produce(fmt::format("{}", log(await_leader()).end_offset()));
}

void TierStory::await_tiering() {
  const log::Log& leader = log(await_leader());
  until([&] { return leader.untiered().closed == 0 && leader.first_held_offset() == tier().end(); });
  wait(2s);
}

std::string TierStory::object(std::size_t segment, std::string_view suffix) {
  const auto name = tiered::SegmentName::of(controller.broker()->control().cluster_id(), partition().key(),
                                            tier().segments.at(segment));
  return suffix == ".log" ? name.batches() : name.index();
}

Records TierStory::read_from(Offset start, bool read_committed) {
  client::Settings settings = cluster.client_settings();
  settings.read_committed = read_committed;
  settings.offset_reset = client::OffsetReset::fail;
  settings.partition_fetch_bytes = 300;
  client::Consumer consumer{cluster.world().host("reader").runtime(), settings, [] {}};
  consumer.assign({{.partition = partition().name(), .start = start}});
  Records values;
  until([&] {
    while (const auto fetched = must(consumer.poll())) {
      for (const record::Record& record : fetched->records) values.emplace_back(record.value.value());
    }
    return consumer.position(partition().name()) == partition().committed();
  });
  return values;
}

Records TierStory::numbers(int from, int end) {
  Records values;
  for (; from < end; ++from) values.push_back(std::to_string(from));
  return values;
}

protocol::ListOffsetsResponse::Partition TierStory::list_offset(Timestamp wanted) {
  protocol::ListOffsetsRequest request{.replica_id = none_of<NodeId>};
  request.topics.push_back({.name = "orders", .partitions = {{.timestamp = wanted}}});
  std::optional<Result<protocol::ListOffsetsResponse>> response;
  new_channel(await_leader()).call(std::move(request), {}, [&](auto answer) { response = std::move(answer); });
  until([&] { return response.has_value(); });
  return must(*response).topics.at(0).partitions.at(0);
}

Status TierStory::alter(std::vector<client::SettingChange> changes) {
  std::optional<Status> outcome;
  cluster.admin().alter_settings("orders", std::move(changes), [&](Status status) { outcome = std::move(status); });
  until([&] { return outcome.has_value(); });
  return *outcome;
}

void TierStory::trim(Offset before) {
  std::optional<bool> trimmed;
  cluster.admin().delete_records("orders", {{PartitionId{0}, before}}, [&](const auto& starts) { trimmed = !!starts; });
  until([&] { return trimmed.has_value(); });
  REQUIRE(*trimmed);
}

}  // namespace klog::sim
