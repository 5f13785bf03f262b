#include "fake_cluster.h"

#include "protocol/messages/add_offsets_to_txn.h"
#include "protocol/messages/add_partitions_to_txn.h"
#include "protocol/messages/api_versions.h"
#include "protocol/messages/create_topics.h"
#include "protocol/messages/end_txn.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/init_producer_id.h"
#include "protocol/messages/list_offsets.h"
#include "protocol/messages/offset_for_leader_epoch.h"
#include "protocol/messages/txn_offset_commit.h"
#include "record/builder.h"
#include "support/test.h"

namespace klog::client {
namespace {

using namespace protocol;
using record::BatchView;

constexpr ProducerId transactional_producer{7};

// The offset of an earlier copy of the batch, nothing if it is next in sequence, or a refusal.
Result<std::optional<Offset>> check_sequence(const FakeCluster::Partition& partition, BatchView batch) {
  std::vector<BatchView> recent;  // The latest first.
  for (auto stored = partition.batches.rbegin(); stored != partition.batches.rend() && recent.size() < 5; ++stored) {
    const BatchView earlier{stored->data()};
    if (earlier.producer_id() == batch.producer_id() && !earlier.is_control()) recent.push_back(earlier);
  }
  if (!batch.has_producer() || recent.empty()) return std::nullopt;
  const BatchView last = recent.front();
  if (batch.producer_epoch() < last.producer_epoch()) return fail(ErrorCode::invalid_producer_epoch);
  for (const BatchView earlier : recent) {
    if (earlier.producer_epoch() == batch.producer_epoch() && earlier.base_sequence() == batch.base_sequence()) {
      return earlier.base_offset();
    }
  }
  const int expected = batch.producer_epoch() > last.producer_epoch() ? 0 : last.base_sequence() + last.record_count();
  if (batch.base_sequence() != expected) return fail(ErrorCode::out_of_order_sequence_number);
  return std::nullopt;
}

Offset offset_at(const FakeCluster::Partition& partition, Timestamp time) {
  if (time == ListOffsetsRequest::latest) return partition.end;
  if (time == ListOffsetsRequest::earliest || time <= Timestamp{1000}) return partition.start;
  return none_of<Offset>;
}

Offset end_of_epoch(const FakeCluster::Partition& partition, Epoch epoch) {
  for (const Bytes& batch : partition.batches) {
    if (BatchView{batch.data()}.leader_epoch() > epoch) return BatchView{batch.data()}.base_offset();
  }
  return partition.end;
}

}  // namespace

Bytes batch_of(const std::vector<std::string>& values, const record::ProducerStamp& producer, record::Codec codec) {
  record::BatchBuilder builder;
  for (const std::string& value : values) builder.append(Timestamp{1000}, std::nullopt, value);
  return builder.finish(codec, producer);
}

std::vector<std::string> numbers(int from, int end) {
  std::vector<std::string> all;
  for (int number = from; number < end; ++number) all.push_back(std::to_string(number));
  return all;
}

void FakeCluster::Partition::append(Bytes batch) {
  record::stamp_position(batch, end, epoch);
  end = BatchView{batch.data()}.end_offset();
  batches.push_back(std::move(batch));
}

void FakeCluster::Partition::elect(int node) {
  leader = NodeId{node};
  epoch = successor(epoch);
}

std::vector<std::string> FakeCluster::Partition::values() const {
  std::vector<std::string> all;
  for (const Bytes& batch : batches) {
    REQUIRE(BatchView{batch.data()}.crc_ok());
    record::RecordReader reader = must(record::RecordReader::open(BatchView{batch.data()}));
    for (record::Record record; reader.next(record);) all.emplace_back(record.value.value_or("null"));
  }
  return all;
}

std::vector<std::string> FakeCluster::Partition::committed_values() const {
  Partition committed;
  std::vector<Bytes> open;
  for (const Bytes& batch : batches) {
    const BatchView view{batch.data()};
    if (!view.is_control()) {
      open.push_back(batch);
      continue;
    }
    if (record::read_marker(view)->commit) committed.batches.insert(committed.batches.end(), open.begin(), open.end());
    open.clear();
  }
  return committed.values();
}

FakeCluster::FakeCluster(std::uint64_t seed) : world{seed} {
  client_host();
  for (const int node : {1, 2, 3}) start(node);
}

Settings FakeCluster::settings() { return {.bootstrap = {{"broker1", 9092}, {"broker2", 9092}, {"broker3", 9092}}}; }

FakeCluster::Partition& FakeCluster::add_topic(const std::string& name, int partitions) {
  Topic& topic = topics[name] = {Uuid::random(world.random())};
  for (int i = 0; i < partitions; ++i) topic.partitions.push_back({.leader = NodeId{i % 3 + 1}});
  return topic.partitions.front();
}

void FakeCluster::start(int node) {
  listeners_[node] = must(host(node).runtime().network.listen(host(node).address(9092), [this, node](auto connection) {
    Session& session = sessions_.emplace_back(Session{NodeId{node}, std::move(connection)});
    session.connection->start({[this, &session](const Bytes& frame) { serve(session, frame); }, [](const Error&) {}},
                              100 << 20);
  }));
}

void FakeCluster::crash(int node) {
  host(node).crash();
  listeners_.erase(node);
}

FakeCluster::Partition* FakeCluster::find(const std::string& name, TopicId id, PartitionId partition) {
  for (auto& [its_name, topic] : topics) {
    const auto index = static_cast<std::size_t>(raw(partition));
    if ((its_name == name || topic.id == id) && index < topic.partitions.size()) return &topic.partitions[index];
  }
  return nullptr;
}

ErrorCode FakeCluster::leadership(const Partition* partition, NodeId node, Epoch expected) {
  if (!partition) return ErrorCode::unknown_topic_or_partition;
  if (partition->leader != node) return ErrorCode::not_leader_or_follower;
  return if_set(expected) && expected != partition->epoch ? ErrorCode::fenced_leader_epoch : ErrorCode::none;
}

MetadataResponse FakeCluster::metadata(NodeId node, const MetadataRequest& request) {
  MetadataResponse response{.cluster_id = "fake"};
  for (const auto& [id, listener] : listeners_) response.brokers.push_back({NodeId{id}, host(id).name(), 9092});
  for (const auto& asked : *request.topics) {
    if (request.allow_auto_topic_creation && !topics.contains(*asked.name)) {
      world.after(10ms, [this, name = *asked.name] { topics.contains(name) ? void() : void(add_topic(name)); });
    }
    const Topics& view = stale_views.contains(node) ? stale_views[node] : topics;
    auto& answer = response.topics.emplace_back();
    answer.name = asked.name;
    if (!view.contains(*asked.name)) {
      answer.error = ErrorCode::unknown_topic_or_partition;
      continue;
    }
    answer.topic_id = view.at(*asked.name).id;
    for (const Partition& partition : view.at(*asked.name).partitions) {
      answer.partitions.push_back(
          {{}, static_cast<PartitionId>(answer.partitions.size()), partition.leader, partition.epoch});
    }
  }
  return response;
}

ProduceResponse::Partition FakeCluster::produce(NodeId node, Partition* partition, const Payload& records,
                                                Version version) {
  ErrorCode error = leadership(partition, node, none_of<Epoch>);
  if (error == ErrorCode::none && !produce_script.empty()) {
    error = produce_script.front();
    produce_script.pop_front();
  }
  if (error == ErrorCode::none && records.size() > max_batch_size) error = ErrorCode::message_too_large;
  if (error != ErrorCode::none) return {.error = error};
  Bytes batch = must(records.flatten());
  if (const BatchView view{batch.data()}; view.is_transactional()) {
    if (view.producer_epoch() != transaction.epoch) return {.error = ErrorCode::invalid_producer_epoch};
    if (version >= 12) transaction.partitions.insert(partition);
    if (!transaction.partitions.contains(partition)) return {.error = ErrorCode::invalid_txn_state};
  }
  const auto earlier = check_sequence(*partition, BatchView{batch.data()});
  if (!earlier) return {.error = earlier.error().code};
  const Offset base_offset = earlier->value_or(partition->end);
  if (!*earlier) partition->append(std::move(batch));
  return {.base_offset = base_offset};
}

// Like Kafka, it cuts at the byte limit, but never into the first batch of the answer.
FetchResponse FakeCluster::fetch(NodeId node, const FetchRequest& request) {
  FetchResponse response;
  bool first = true;
  for (const auto& topic : request.topics) {
    response.responses.push_back({topic.topic, topic.topic_id});
    for (const auto& asked : topic.partitions) {
      const Partition* partition = find(topic.topic, topic.topic_id, asked.partition);
      auto& answer = response.responses.back().partitions.emplace_back();
      answer = {asked.partition, leadership(partition, node, asked.current_leader_epoch)};
      if (answer.error != ErrorCode::none) continue;
      if (asked.fetch_offset < partition->start || asked.fetch_offset > partition->end) {
        answer.error = ErrorCode::offset_out_of_range;
        continue;
      }
      answer.high_watermark = answer.last_stable_offset = partition->end;
      if (request.isolation_level == IsolationLevel::read_committed) answer.aborted_transactions = partition->aborted;
      const auto limit = static_cast<std::size_t>(asked.partition_max_bytes);
      for (const Bytes& batch : partition->batches) {
        if (BatchView{batch.data()}.end_offset() <= asked.fetch_offset || answer.records.size() >= limit) continue;
        const std::size_t room = std::exchange(first, false) ? batch.size() : limit - answer.records.size();
        answer.records.append(batch.slice(0, std::min(batch.size(), room)));
      }
      fetched_bytes += answer.records.size();
    }
  }
  return response;
}

template <class Request>
bool FakeCluster::serve_as(Session& session, const RequestHeader& header, const Bytes& frame, auto handle) {
  if (header.api_key != Request::api.key) return false;
  ++requests[Request::api.name];
  const std::optional<typename Request::Response> response = handle(must(decode_request<Request>(header, frame)));
  constexpr bool changes = std::is_same_v<Request, ProduceRequest> || std::is_same_v<Request, CreateTopicsRequest> ||
                           std::is_same_v<Request, EndTxnRequest>;
  if (changes && answers_to_lose > 0) {
    --answers_to_lose;
    session.broken = true;  // Requests behind this one are still served.
    world.after(1ms, [&session] { session.connection.reset(); });
  }
  if (response && !session.broken)
    session.connection->send(encode_response(*response, header.version, header.correlation_id));
  return true;
}

void FakeCluster::end_transaction(bool commit) {
  for (Partition* partition : std::exchange(transaction.partitions, {})) {
    partition->append(record::build_marker(transactional_producer, transaction.epoch, {commit}, Timestamp{1000}));
  }
  if (const auto offset = std::exchange(transaction.offset, std::nullopt); offset && commit) group_offset = offset;
}

void FakeCluster::fence() {
  end_transaction(false);
  transaction = {successor(transaction.epoch)};
}

ErrorCode FakeCluster::coordination(NodeId node, std::optional<ProducerEpoch> epoch) {
  if (node != coordinator) return ErrorCode::not_coordinator;
  if (!coordinator_script.empty()) {
    const ErrorCode error = coordinator_script.front();
    coordinator_script.pop_front();
    if (error != ErrorCode::none) return error;
  }
  return epoch && epoch != transaction.epoch ? ErrorCode::producer_fenced : ErrorCode::none;
}

void FakeCluster::serve_transactions(Session& session, const RequestHeader& header, const Bytes& frame) {
  const NodeId node = session.node;
  serve_as<FindCoordinatorRequest>(session, header, frame, [&](const auto&) {
    return FindCoordinatorResponse{.node_id = coordinator, .host = host(raw(coordinator)).name(), .port = 9092};
  });
  serve_as<InitProducerIdRequest>(session, header, frame, [&](const auto& request) -> InitProducerIdResponse {
    if (!request.transactional_id) return {.producer_id = next_producer_id_ = successor(next_producer_id_)};
    const ErrorCode error = coordination(node, if_set(request.producer_epoch));
    if (error != ErrorCode::none) return {.error = error};
    fence();
    return {.producer_id = transactional_producer, .producer_epoch = transaction.epoch};
  });
  serve_as<AddPartitionsToTxnRequest>(session, header, frame, [&](const AddPartitionsToTxnRequest& request) {
    const ErrorCode error = coordination(node, request.v3_and_below_producer_epoch);
    AddPartitionsToTxnResponse response;
    for (const auto& topic : request.v3_and_below_topics) {
      response.results_by_topic_v3_and_below.push_back({topic.name});
      for (const PartitionId index : topic.partitions) {
        if (error == ErrorCode::none) transaction.partitions.insert(find(topic.name, {}, index));
        response.results_by_topic_v3_and_below.back().results_by_partition.push_back({index, error});
      }
    }
    return response;
  });
  serve_as<AddOffsetsToTxnRequest>(session, header, frame, [&](const auto& request) {
    return AddOffsetsToTxnResponse{.error = coordination(node, request.producer_epoch)};
  });
  serve_as<TxnOffsetCommitRequest>(session, header, frame, [&](const TxnOffsetCommitRequest& request) {
    const ErrorCode error = coordination(node, request.producer_epoch);
    const auto& topic = request.topics.at(0);
    if (error == ErrorCode::none) transaction.offset = topic.partitions.at(0).committed_offset;
    return TxnOffsetCommitResponse{.topics = {{topic.name, {}, {{PartitionId{0}, error}}}}};
  });
  serve_as<EndTxnRequest>(session, header, frame, [&](const EndTxnRequest& request) -> EndTxnResponse {
    const std::pair asked{request.producer_epoch, request.committed};
    const bool repeated = header.version >= 5 && transaction.last_end == asked;
    const ErrorCode error = coordination(node, repeated ? transaction.epoch : request.producer_epoch);
    if (error != ErrorCode::none) return {.error = error};
    if (!repeated) {
      if (header.version >= 5) transaction.epoch = successor(transaction.epoch);
      transaction.last_end = asked;
      end_transaction(request.committed);
    }
    return {.producer_id = transactional_producer, .producer_epoch = transaction.epoch};
  });
}

void FakeCluster::serve(Session& session, const Bytes& frame) {
  const RequestHeader header = must(parse_request_header(frame));
  const NodeId node = session.node;
  if (header.api_key == ApiVersionsRequest::api.key && header.version > newest_api_versions) {
    return session.connection->send(encode_api_versions_refusal(header.correlation_id));
  }
  serve_as<ApiVersionsRequest>(session, header, frame, [&](const auto&) {
    ApiVersionsResponse response;
    if (transaction_version_2) response.finalized_features.push_back({"transaction.version", 2, 2});
    for (const Api& api : {ApiVersionsRequest::api, MetadataRequest::api, ProduceRequest::api, FetchRequest::api,
                           ListOffsetsRequest::api, InitProducerIdRequest::api, OffsetForLeaderEpochRequest::api,
                           CreateTopicsRequest::api, FindCoordinatorRequest::api, AddPartitionsToTxnRequest::api,
                           AddOffsetsToTxnRequest::api, TxnOffsetCommitRequest::api, EndTxnRequest::api}) {
      response.api_keys.push_back(ApiVersionsResponse::ApiVersion::of(api));
    }
    return response;
  });
  serve_as<MetadataRequest>(session, header, frame, [&](const auto& request) { return metadata(node, request); });
  serve_transactions(session, header, frame);
  serve_as<ProduceRequest>(session, header, frame, [&](const ProduceRequest& request) {
    ProduceResponse response;
    for (const auto& topic : request.topic_data) {
      response.responses.push_back({topic.name, topic.topic_id});
      for (const auto& [index, records] : topic.partition_data) {
        auto answer = produce(node, find(topic.name, topic.topic_id, index), records, header.version);
        answer.index = index;
        response.responses.back().partition_responses.push_back(answer);
      }
    }
    return request.acks == 0 ? std::nullopt : std::optional{response};
  });
  serve_as<FetchRequest>(session, header, frame, [&](const FetchRequest& request) -> std::optional<FetchResponse> {
    FetchResponse response = fetch(node, request);
    for (const auto& topic : response.responses) {
      for (const auto& partition : topic.partitions) {
        if (partition.error != ErrorCode::none || !partition.records.empty()) return response;
      }
    }
    world.after(from_millis(request.max_wait_ms), [this, &session, request, header] {
      session.connection->send(encode_response(fetch(session.node, request), header.version, header.correlation_id));
    });
    return std::nullopt;
  });
  serve_as<ListOffsetsRequest>(session, header, frame, [&](const ListOffsetsRequest& request) {
    ListOffsetsResponse response;
    for (const auto& topic : request.topics) {
      auto& answers = response.topics.emplace_back(ListOffsetsResponse::Topic{topic.name}).partitions;
      for (const auto& [index, epoch, time] : topic.partitions) {
        const Partition* partition = find(topic.name, {}, index);
        const bool twice =
            std::ranges::count(topic.partitions, index, &ListOffsetsRequest::Partition::partition_index) > 1;
        answers.push_back({index, twice ? ErrorCode::invalid_request : leadership(partition, node, epoch)});
        if (partition) answers.back().offset = offset_at(*partition, time);
      }
    }
    return response;
  });
  serve_as<OffsetForLeaderEpochRequest>(session, header, frame, [&](const OffsetForLeaderEpochRequest& request) {
    OffsetForLeaderEpochResponse response;
    for (const auto& topic : request.topics) {
      response.topics.push_back({topic.topic});
      for (const auto& [index, current, epoch] : topic.partitions) {
        const Partition* partition = find(topic.topic, {}, index);
        response.topics.back().partitions.push_back({leadership(partition, node, current), index, epoch,
                                                     partition ? end_of_epoch(*partition, epoch) : Offset{}});
      }
    }
    return response;
  });
  serve_as<CreateTopicsRequest>(session, header, frame, [&](const CreateTopicsRequest& request) {
    const auto& topic = request.topics.at(0);
    CreateTopicsResponse response;
    response.topics.push_back({.name = topic.name});
    if (topics.contains(topic.name)) {
      response.topics[0].error = ErrorCode::topic_already_exists;
    } else {
      add_topic(topic.name, std::max(topic.num_partitions, 1));
    }
    return response;
  });
}

}  // namespace klog::client
