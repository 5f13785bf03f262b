#pragma once

#include <deque>
#include <list>
#include <map>
#include <set>

#include "client/settings.h"
#include "protocol/framing.h"
#include "protocol/messages/fetch.h"
#include "protocol/messages/metadata.h"
#include "protocol/messages/produce.h"
#include "record/record.h"
#include "sim/world/world.h"

namespace klog::client {

// Three brokers that do as a test tells them. They share each partition's log, as if replication were instant, and
// hold producers to Kafka's rules for sequence numbers.
class FakeCluster {
 public:
  struct Partition {
    NodeId leader{};
    Epoch epoch{};
    Offset start{}, end{};
    std::vector<Bytes> batches;
    std::vector<protocol::FetchResponse::AbortedTransaction> aborted;

    void append(Bytes batch);
    void elect(int node);
    std::vector<std::string> values() const;
    // Those of committed transactions.
    std::vector<std::string> committed_values() const;
  };
  struct Topic {
    TopicId id;
    std::vector<Partition> partitions;
  };
  using Topics = std::map<std::string, Topic>;

  explicit FakeCluster(std::uint64_t seed = 1);

  // For a client on `client_host()`.
  static Settings settings();
  sim::Host& client_host() { return world.host("client"); }
  sim::Host& host(int node) { return world.host(fmt::format("broker{}", node)); }
  // Partition 0 is led by node 1, 1 by 2, and so on. It replaces any topic of that name.
  Partition& add_topic(const std::string& name, int partitions = 1);
  Partition& partition(const std::string& topic, std::size_t id) { return topics.at(topic).partitions.at(id); }
  void start(int node);
  void crash(int node);

  sim::World world;
  Topics topics;

  // The script.
  std::deque<ErrorCode> produce_script;  // For the next batches; `none` treats one as usual.
  int answers_to_lose = 0;               // The next requests that change something lose their connection afterwards.
  std::size_t max_batch_size = 1048588;
  std::map<NodeId, Topics> stale_views;  // What these nodes say in Metadata.
  protocol::Version newest_api_versions = 5;

  bool transaction_version_2 = true;
  NodeId coordinator{1};                     // Of every group and transactional id.
  std::deque<ErrorCode> coordinator_script;  // For its next requests; `none` treats one as usual.

  // There is one transactional id, and one group.
  struct Transaction {
    ProducerEpoch epoch = none_of<ProducerEpoch>;
    std::set<Partition*> partitions;
    std::optional<Offset> offset;
    std::optional<std::pair<ProducerEpoch, bool>> last_end;  // What a repeated EndTxn would say.
  } transaction;
  std::optional<Offset> group_offset;
  // Aborts what is open, and starts a new epoch.
  void fence();

  // What happened.
  std::map<std::string_view, int> requests;  // By API.
  std::size_t fetched_bytes = 0;

 private:
  struct Session {
    NodeId node;
    std::unique_ptr<Connection> connection;
    bool broken = false;
  };

  void serve(Session& session, const Bytes& frame);
  template <class Request>
  bool serve_as(Session& session, const protocol::RequestHeader& header, const Bytes& frame, auto handle);
  Partition* find(const std::string& name, TopicId id, PartitionId partition);
  static ErrorCode leadership(const Partition* partition, NodeId node, Epoch expected);
  protocol::MetadataResponse metadata(NodeId node, const protocol::MetadataRequest& request);
  protocol::ProduceResponse::Partition produce(NodeId node, Partition* partition, const Payload& records,
                                               protocol::Version version);
  void serve_transactions(Session& session, const protocol::RequestHeader& header, const Bytes& frame);
  ErrorCode coordination(NodeId node, std::optional<ProducerEpoch> epoch);
  void end_transaction(bool commit);
  protocol::FetchResponse fetch(NodeId node, const protocol::FetchRequest& request);

  std::map<int, std::unique_ptr<Listener>> listeners_;
  std::list<Session> sessions_;
  ProducerId next_producer_id_{1000};
};

// Each record has the timestamp 1000.
Bytes batch_of(const std::vector<std::string>& values, const record::ProducerStamp& producer = {},
               record::Codec codec = record::Codec::none);
// "0", "1" and so on.
std::vector<std::string> numbers(int from, int end);

}  // namespace klog::client
