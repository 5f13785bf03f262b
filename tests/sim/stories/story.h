#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "client/channel.h"
#include "record/batch.h"
#include "sim/cluster/cluster.h"
#include "support/test.h"

namespace klog::sim {

using Records = std::vector<std::string>;

// What a broker says to one request. It fills in when the answer comes.
struct Answer {
  std::optional<ErrorCode> error;
  Offset offset{};
};

// One partition on three brokers, with min.insync.replicas=2 unless told otherwise. The controller is a fourth node, so
// that a story can cut the links for replication and for metadata one by one. `a` leads at first.
// Requests go straight to one broker, and are never retried.
class Story {
 public:
  // A topic with settings of its own may lose segments, so its replicas' files are not compared.
  explicit Story(config::Properties settings = {}, config::Properties topic_settings = {});
  ~Story();

  const Answer& send(Node& to, std::string_view value, client::Acks acks = client::Acks::all,
                     const record::ProducerStamp& producer = {});
  const Answer& ask_latest_offset(Node& to, protocol::Version max_version = protocol::newest_version);
  const Answer& ask_offset_at(Node& to, Timestamp time, protocol::Version max_version = protocol::newest_version);
  const Answer& fetch(Node& from, Offset offset);
  // Runs until it has come.
  ErrorCode outcome(const Answer& answer);
  // Waits for a leader, and requires success.
  Offset produce(std::string_view value, client::Acks acks = client::Acks::all,
                 const record::ProducerStamp& producer = {});

  // These require that it happens within a minute.
  void until(const std::function<bool()>& done, std::source_location where = std::source_location::current());
  Node& await_leader();
  void await_isr(std::vector<const Node*> members);
  // Heals all links, starts all nodes, and waits until all replicas agree.
  void settle();
  void wait(Duration span) { cluster.run_for(span); }
  void cut(const Node& one, const Node& other) { cluster.world().cut_link(one.host(), other.host()); }
  void heal(const Node& one, const Node& other) { cluster.world().heal_link(one.host(), other.host()); }

  const Auditor& partition() {
    return (topic_settings.empty() ? cluster.partitions() : cluster.cleaned_partitions()).front();
  }
  const metadata::Partition& state() { return partition().state(); }
  log::Log& log(const Node& node) { return node.replica(partition().key())->log(); }
  // All the values in a node's first segment file, committed or not.
  Records stored(const Node& node);

  const config::Properties topic_settings;
  SimCluster cluster;
  Node &a, &b, &c, &controller;
  bool breaks_the_promise = false;  // Otherwise no invariant may break.

 protected:
  client::Channel& new_channel(Node& to);

 private:
  Node& replica_number(std::size_t index);

  client::Settings settings_;
  std::list<Answer> answers_;
  std::list<client::Channel> channels_;
};

}  // namespace klog::sim
