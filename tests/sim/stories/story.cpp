#include "sim/stories/story.h"

#include "protocol/messages/fetch.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/produce.h"
#include "record/builder.h"

namespace klog::sim {
namespace {

ClusterPlan plan_story(config::Properties settings) {
  settings.insert({{"min.insync.replicas", "2"}, {"replica.lag.time.max.ms", "4000"}});
  return {.brokers = 3, .controllers = 1, .separate_controllers = true, .settings = std::move(settings)};
}

}  // namespace

Story::Story(config::Properties settings, config::Properties topic_settings)
    : topic_settings{std::move(topic_settings)},
      cluster{plan_story(std::move(settings))},
      a{replica_number(0)},
      b{replica_number(1)},
      c{replica_number(2)},
      controller{cluster.nodes().back()},
      settings_{.request_timeout = 10min} {}

Story::~Story() {
  const Status& verdict = cluster.verdict();
  if (!verdict && !breaks_the_promise) FAIL_CHECK(verdict.error().message());
}

Node& Story::replica_number(std::size_t index) {
  if (index == 0) {
    must(cluster.create_topic({"orders", 1, 3, {topic_settings.begin(), topic_settings.end()}},
                              topic_settings.empty() ? Auditor::Batches::kept : Auditor::Batches::cleaned));
  }
  return cluster.node(state().replicas.at(index));
}

client::Channel& Story::new_channel(Node& to) {
  return channels_.emplace_back(cluster.world().host("client").runtime(), settings_, cluster.client_address(to.id()),
                                [] {});
}

const Answer& Story::send(Node& to, std::string_view value, client::Acks acks, const record::ProducerStamp& producer) {
  record::BatchBuilder batch;
  batch.append(to.host().wall_time(), std::nullopt, value);
  protocol::ProduceRequest request{.acks = std::to_underlying(acks), .timeout_ms = 300'000};
  request.topic_data.push_back({.name = "orders",
                                .topic_id = partition().key().topic,
                                .partition_data = {{.records = Payload{batch.finish(record::Codec::none, producer)}}}});
  Answer& answer = answers_.emplace_back();
  new_channel(to).call(std::move(request), {}, [&answer](const Result<protocol::ProduceResponse>& response) {
    answer.error = code_of(response);
    if (!response) return;
    const auto& result = response->responses.at(0).partition_responses.at(0);
    answer = {.error = result.error, .offset = result.base_offset};
  });
  return answer;
}

const Answer& Story::ask_latest_offset(Node& to, protocol::Version max_version) {
  return ask_offset_at(to, protocol::ListOffsetsRequest::latest, max_version);
}

const Answer& Story::ask_offset_at(Node& to, Timestamp time, protocol::Version max_version) {
  protocol::ListOffsetsRequest request{.replica_id = none_of<NodeId>};
  request.topics.push_back({.name = "orders", .partitions = {{.timestamp = time}}});
  Answer& answer = answers_.emplace_back();
  const client::Terms terms{.max_version = max_version};
  new_channel(to).call(std::move(request), terms, [&answer](const Result<protocol::ListOffsetsResponse>& response) {
    answer.error = code_of(response);
    if (!response) return;
    const auto& result = response->topics.at(0).partitions.at(0);
    answer = {.error = result.error, .offset = result.offset};
  });
  return answer;
}

const Answer& Story::fetch(Node& from, Offset offset) {
  protocol::FetchRequest request;
  request.topics.push_back(
      {.topic = "orders", .topic_id = partition().key().topic, .partitions = {{.fetch_offset = offset}}});
  Answer& answer = answers_.emplace_back();
  new_channel(from).call(std::move(request), {}, [&answer](const Result<protocol::FetchResponse>& response) {
    answer.error = response ? response->responses.at(0).partitions.at(0).error : response.error().code;
  });
  return answer;
}

ErrorCode Story::outcome(const Answer& answer) {
  until([&] { return answer.error.has_value(); });
  return *answer.error;
}

Offset Story::produce(std::string_view value, client::Acks acks, const record::ProducerStamp& producer) {
  const Answer& answer = send(await_leader(), value, acks, producer);
  REQUIRE(outcome(answer) == ErrorCode::none);
  return answer.offset;
}

void Story::until(const std::function<bool()>& done, std::source_location where) {
  INFO(fmt::format("waiting at {}:{}", where.file_name(), where.line()));
  REQUIRE(cluster.run_until(done));
}

Node& Story::await_leader() {
  until([this] {
    if (!state().leader) return false;
    const Node& node = cluster.node(*state().leader);
    const replication::Partition* replica = node.replica(partition().key());
    return node.is_ready() && replica && replica->leads() && replica->leader_epoch() == state().leader_epoch;
  });
  return cluster.node(*state().leader);
}

// The leader must know too, or it would still act on the old ISR.
void Story::await_isr(std::vector<const Node*> members) {
  metadata::Nodes wanted;
  for (const Node* member : members) wanted.push_back(member->id());
  until([&] {
    if (!std::ranges::is_permutation(state().isr, wanted)) return false;
    if (!state().leader) return true;
    const broker::Broker* leader = cluster.node(*state().leader).broker();
    const metadata::Partition* seen = leader ? leader->image().partition(partition().key()) : nullptr;
    return seen && seen->epoch == state().epoch;
  });
}

void Story::settle() {
  cluster.world().heal_all_links();
  for (Node& node : cluster.nodes()) node.start();
  until([this] { return cluster.is_settled(); });
}

Records Story::stored(const Node& node) {
  const std::string segment = node.host().files().read(fmt::format("{}/orders-0/{:020}.log", data_directory, 0));
  Records values;
  for (record::Batches batches{segment}; const record::BatchView batch : batches) {
    auto reader = must(record::RecordReader::open(batch));
    for (record::Record record; reader.next(record);) values.emplace_back(record.value.value());
  }
  return values;
}

}  // namespace klog::sim
