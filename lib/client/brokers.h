#pragma once

#include <map>
#include <memory>

#include "client/channel.h"
#include "protocol/messages/metadata.h"

namespace klog::client {

// Where the brokers are, the channels to them, and the way to get metadata from whichever one is alive.
// Threads: the loop only. Callbacks never run inside a call, and must not destroy this.
class Brokers {
 public:
  // A broker answers a connection's requests in order, so short questions do not share one with records.
  enum class Lane : std::uint8_t { records, questions };
  struct Answer {
    protocol::MetadataResponse metadata;
    Channel* from;
  };

  // `on_slow` is called now and then while some answer is overdue. The settings must outlive this.
  Brokers(Runtime runtime, const Settings& settings, Callback<> on_slow = [] {});

  // Asks one broker after another, not waiting long for any, until one answers. If all fail: `cluster_unreachable`.
  // Without a list of topics it asks about all.
  void fetch_metadata(const std::optional<std::vector<std::string>>& topics, bool create,
                      Callback<Result<Answer>> done);
  // The broker that answered last is asked first, until this is called: its news may be old.
  void prefer_another() { ++preferred_; }
  // Whether no broker ever answered, and none could even be connected to in the last round, or they have locked
  // this client out. Waiting will not help.
  bool hopeless() const { return hopeless_; }
  // For whoever runs out of time before anything has failed.
  Error silence() const;

  bool knows(NodeId node) const { return addresses_.contains(node); }
  // Where to connect to a broker that advertises that.
  Address address_for(const std::string& host, std::int32_t port) const;
  // To a known node. Channels live as long as this.
  Channel& channel(NodeId node, Lane lane) { return channel(addresses_.at(node), lane); }
  void distrust(NodeId node);

 private:
  struct Round;

  Channel& channel(const Address& address, Lane lane);
  std::vector<Address> candidates() const;
  void ask_next(const std::shared_ptr<Round>& round);
  void accept(Round& round, const Address& from, protocol::MetadataResponse metadata);
  void give_up(Round& round);

  Runtime runtime_;
  const Settings& settings_;
  Callback<> on_slow_;
  std::map<NodeId, Address> addresses_;  // Of every broker ever heard of: one that is down may be the next to answer.
  std::map<std::pair<Address, Lane>, Channel> channels_;
  std::size_t preferred_ = 0;
  bool hopeless_ = false;
  Lifetime lifetime_;
};

}  // namespace klog::client
