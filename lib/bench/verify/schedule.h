// Which faults come when. It depends only on the seed, the kinds and the cluster's shape.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/random.h"
#include "base/result.h"
#include "base/time.h"

namespace klog::bench {

enum class Fault : std::uint8_t { kill, stop, pause, isolate, slow, power_cut, kill_all, power_cut_all };
using Faults = std::set<Fault>;

// By the number of the fault.
inline constexpr std::array<std::string_view, 8> fault_names{"kill", "stop",      "pause",    "isolate",
                                                             "slow", "power-cut", "kill-all", "power-cut-all"};
std::string_view name_of(Fault fault);
// From names with commas between them.
Result<Faults> parse_faults(std::string_view list);

// What a topic's settings promise about a loss of power.
struct Durability {
  std::string topic;
  std::size_t copies = 1;  // Of an acknowledged record, at least.
  bool synced = false;     // flush.messages=1
};
// Fails if one of the topics could lose acknowledged records to this fault without breaking a promise.
Status check_survivable(Fault fault, const std::vector<Durability>& topics);

struct Strike {
  Fault fault{};
  std::optional<NodeId> broker;  // Else all.
  Duration delay{};              // That `slow` adds.
  Duration hold{};               // Until the next strike, or the healing.

  bool operator==(const Strike&) const = default;
};

// After some calm, one fault, or a second on top of it. Then all is healed.
struct Round {
  Duration calm{};
  std::vector<Strike> strikes;

  bool operator==(const Round&) const = default;
};

class Schedule {
 public:
  struct Shape {
    int brokers = 0;
    Duration session_timeout{};  // Silence that lasts longer gets a broker fenced.
  };

  // There must be a kind.
  Schedule(std::uint64_t seed, Faults kinds, Shape shape);

  Round next();

 private:
  Strike draw(Fault fault, NodeId broker);

  Random random_;
  Faults kinds_;
  Shape shape_;
  std::vector<Fault> deck_;  // Each kind opens a round before any does so again.
};

}  // namespace klog::bench
