// What a broker and the active controller say to each other. The broker dials, and is silent until it gets Ready.
// A controller that is deposed closes its links, so nothing that was sent to one reign reaches the next.
// These go between nodes: a new field takes a Tag, and a new message goes at the end of its variant.
#pragma once

#include <variant>
#include <vector>

#include "controller/brokers.h"
#include "controller/requests.h"
#include "raft/types.h"
#include "runtime/payload.h"

namespace klog::controller {

struct Heartbeat {
  // Of a partition that has no leader. Each is sent once on a link.
  struct Replica {
    metadata::PartitionKey key;
    Epoch leader_epoch{};
    LogEnd end;

    static void fields(auto& self, auto& visit) {
      visit("key", self.key);
      visit("leader_epoch", self.leader_epoch);
      visit("end", self.end);
    }
  };

  BrokerEpoch epoch{};
  Wish wish{};
  Duration sent{};  // By the broker's clock, for Heard to give back.
  std::vector<Replica> leaderless;

  static void fields(auto& self, auto& visit) {
    visit("epoch", self.epoch);
    visit("wish", self.wish);
    visit("sent", self.sent);
    visit("leaderless", self.leaderless);
  }
};

struct Call {
  std::int64_t id = 0;
  Request request;

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("request", self.request);
  }
};

// A broker sends its Registration in place of heartbeats until it has replayed the result.
using BrokerMessage = std::variant<Registration, Heartbeat, Call>;

struct Ready {};

// Another process is alive under the broker's node id.
struct Refused {
  Error error;

  static void fields(auto& self, auto& visit) { visit("error", self.error); }
};

// Here and in Answer, `index` is the committed entry up to which the controller had read.
struct Heard {
  raft::Index index{};
  Duration sent{};

  static void fields(auto& self, auto& visit) {
    visit("index", self.index);
    visit("sent", self.sent);
  }
};

struct Answer {
  raft::Index index{};
  std::int64_t id = 0;
  std::variant<Response, Error> outcome;

  static void fields(auto& self, auto& visit) {
    visit("index", self.index);
    visit("id", self.id);
    visit("outcome", self.outcome);
  }
};

using ControllerMessage = std::variant<Ready, Refused, Heard, Answer>;

Payload encode(const BrokerMessage& message);
Payload encode(const ControllerMessage& message);
Result<BrokerMessage> decode_broker_message(const Bytes& bytes);
Result<ControllerMessage> decode_controller_message(const Bytes& bytes);

}  // namespace klog::controller
