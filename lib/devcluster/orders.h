// What a command tells the supervisor. Each connection carries one Order, answered at once with the ClusterStatus;
// a command that must wait for the effect asks again.
#pragma once

#include <csignal>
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

// Changes the network of those that run. What is not given stays as it is.
struct Impair {
  std::vector<NodeId> ids;
  bool isolate = false;
  std::optional<Duration> delay;

  static void fields(auto& self, auto& visit) {
    visit("ids", self.ids);
    visit("isolate", self.isolate);
    visit("delay", self.delay);
  }
};

// Ends every fault of these brokers, but for being down.
struct Heal {
  std::vector<NodeId> ids;

  static void fields(auto& self, auto& visit) { visit("ids", self.ids); }
};

// Kills those that run, and rolls back the files of all.
struct CutPower {
  std::vector<NodeId> ids;

  static void fields(auto& self, auto& visit) { visit("ids", self.ids); }
};

// Makes requests of one kind fail, until it is healed or used up. As an order, it adds itself.
struct FailureRule {
  std::int32_t number = 0;  // The supervisor gives it one.
  std::vector<NodeId> brokers;
  std::int16_t api_key = 0;
  std::optional<std::string> topic;
  std::optional<ErrorCode> error;         // Without one, the response is dropped.
  std::optional<std::int64_t> remaining;  // For all brokers together.

  static void fields(auto& self, auto& visit) {
    visit("number", self.number);
    visit("brokers", self.brokers);
    visit("api_key", self.api_key);
    visit("topic", self.topic);
    visit("error", self.error);
    visit("remaining", self.remaining);
  }

  bool covers(NodeId id) const;
};

// From a broker, which puts into effect what the answer says.
struct FetchFaults {
  NodeId id{};

  static void fields(auto& self, auto& visit) { visit("id", self.id); }
};

// From a broker, which may fail one request if the answer still lists the rule.
struct ClaimFailure {
  std::int32_t number = 0;

  static void fields(auto& self, auto& visit) { visit("number", self.number); }
};

using Order = std::variant<Report, StartBrokers, SignalBrokers, ShutDown, Impair, Heal, CutPower, FailureRule,
                           FetchFaults, ClaimFailure>;

// Tells a broker the path of its supervisor's Home.
inline constexpr const char* supervisor_variable = "KLOG_SUPERVISOR";
// Tells a broker to send FetchFaults.
inline constexpr int faults_changed = SIGUSR1;

// A broker that has not obeyed SIGTERM after this long gets SIGKILL.
inline constexpr Duration stop_patience = 30s;

enum class BrokerState : std::int8_t { running, stopped, killed, failed };
std::string_view to_string(BrokerState state);

struct BrokerStatus {
  NodeId id{};
  BrokerState state = BrokerState::stopped;
  std::optional<std::int32_t> pid;  // While it runs.
  std::string ending;               // How its last run ended, such as "exited with status 1".
  // These end with the process.
  bool paused = false;
  bool isolated = false;
  Duration delay{};
  bool has_stale_faults = false;  // It has yet to fetch the latest.
  bool lost_power = false;        // It is down, and its files are rolled back.

  static void fields(auto& self, auto& visit) {
    visit("id", self.id);
    visit("state", self.state);
    visit("pid", self.pid);
    visit("ending", self.ending);
    visit("paused", self.paused, protocol::Tag{0});
    visit("isolated", self.isolated, protocol::Tag{1});
    visit("delay", self.delay, protocol::Tag{2});
    visit("has_stale_faults", self.has_stale_faults, protocol::Tag{3});
    visit("lost_power", self.lost_power, protocol::Tag{4});
  }
};

struct ClusterStatus {
  Layout layout;
  std::int32_t pid = 0;  // The supervisor's.
  bool shutting_down = false;
  std::vector<BrokerStatus> brokers;  // By id.
  std::vector<FailureRule> failures;  // Oldest first.
  std::string console_token;          // New with each start. It is kept in no file.

  static void fields(auto& self, auto& visit) {
    visit("layout", self.layout);
    visit("pid", self.pid);
    visit("shutting_down", self.shutting_down);
    visit("brokers", self.brokers);
    visit("failures", self.failures, protocol::Tag{0});
    visit("console_token", self.console_token, protocol::Tag{1});
  }

  const BrokerStatus& broker(NodeId id) const { return brokers[static_cast<std::size_t>(raw(id) - 1)]; }
  bool runs(NodeId id) const;
  std::vector<NodeId> running() const;
  // Whether it runs and can be expected to keep up: it is not paused, isolated or very slow.
  bool is_sound(NodeId id) const;
  std::vector<NodeId> sound() const;
  // Whether `heal` has anything to undo there.
  bool has_fault(NodeId id) const;
  // Whether most voters are sound.
  bool has_quorum() const;
};

}  // namespace klog::devcluster
