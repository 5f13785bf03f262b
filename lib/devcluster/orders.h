// What a command tells the supervisor. Each connection carries one Order, answered at once with the ClusterStatus;
// a command that must wait for the effect asks again.
#pragma once

#include <variant>

#include "base/time.h"
#include "devcluster/layout.h"

namespace klog::devcluster {

struct Report {};

// Those of them that are not running.
struct StartBrokers {
  std::vector<NodeId> ids;

  static void fields(auto& self, auto& visit) { visit("ids", self.ids); }
};

struct SignalBrokers {
  std::vector<NodeId> ids;
  std::int32_t signal = 0;

  static void fields(auto& self, auto& visit) {
    visit("ids", self.ids);
    visit("signal", self.signal);
  }
};

// The supervisor exits once `signal` has ended every broker.
struct ShutDown {
  std::int32_t signal = 0;

  static void fields(auto& self, auto& visit) { visit("signal", self.signal); }
};

using Order = std::variant<Report, StartBrokers, SignalBrokers, ShutDown>;

// A broker that has not obeyed SIGTERM after this long gets SIGKILL.
inline constexpr Duration stop_patience = 30s;

enum class BrokerState : std::int8_t { running, stopped, killed, failed };
std::string_view to_string(BrokerState state);

struct BrokerStatus {
  NodeId id{};
  BrokerState state = BrokerState::stopped;
  std::optional<std::int32_t> pid;  // While it runs.
  std::string ending;               // How its last run ended, such as "exited with status 1".

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("state", self.state);
    visit("pid", self.pid);
    visit("ending", self.ending);
  }
};

struct ClusterStatus {
  Layout layout;
  std::int32_t pid = 0;  // The supervisor's.
  bool shutting_down = false;
  std::vector<BrokerStatus> brokers;  // By id.

  static void fields(auto& self, auto& visit) {
    visit("layout", self.layout);
    visit("pid", self.pid);
    visit("shutting_down", self.shutting_down);
    visit("brokers", self.brokers);
  }

  const BrokerStatus& broker(NodeId id) const { return brokers[static_cast<std::size_t>(raw(id) - 1)]; }
  bool runs(NodeId id) const;
  std::vector<NodeId> running() const;
  // Whether most voters run.
  bool has_quorum() const;
};

}  // namespace klog::devcluster
