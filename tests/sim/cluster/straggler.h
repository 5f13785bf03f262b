#pragma once

#include <map>
#include <string>

#include "client/channel.h"
#include "sim/cluster/cluster.h"
#include "txn/transaction.h"

namespace klog::sim {

// Requests that arrive when their time has passed. It sends each to every broker, so also to those that only believe
// that they are in charge.
class Straggler {
 public:
  // The key of all its records, none of which is ever committed.
  static constexpr std::string_view key = "straggler";

  // Starts to open transactions on the topic, each under a new id, and to let a write race their abort.
  Straggler(SimCluster& cluster, std::string topic, int partitions);

  // Sends an EndTxn of version 2 again, a few times and up to seconds later.
  void echo(const std::string& id, txn::Producer producer, bool commit);
  void stop() { lifetime_.cancel(); }

 private:
  // Connections of their own, so that one request can overtake another.
  enum class Lane : std::uint8_t { control, records };

  template <class Request>
  void broadcast(Lane lane, const Request& request, client::Terms terms, auto on_answer);
  void later(Callback<> action);
  void keep_starting();
  void add_partition(const std::string& id, txn::Producer producer);
  void race(const std::string& id, txn::Producer producer, PartitionId partition, bool bumps);

  SimCluster& cluster_;
  Runtime runtime_;
  client::Settings settings_;
  std::string topic_;
  int partitions_;
  int rounds_ = 0;
  std::map<std::pair<Address, Lane>, client::Channel> channels_;
  Lifetime lifetime_;
};

}  // namespace klog::sim
