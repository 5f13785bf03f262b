#include "sim/cluster/event_check.h"

#include "base/strings.h"
#include "sim/cluster/auditor.h"
#include "text/json_scan.h"

namespace klog::sim {

Status check_event(const Node& teller, const Event& event) {
  if (event.message != printable(event.message) || !text::scan_whole_json(R"({"":0)" + event.details + "}").valid())
    return broken("node {} tells a malformed event: {} {}", teller.id(), printable(event.message), event.details);

  using enum EventType;
  const bool is_election = event.type == leader_elected || event.type == leader_lost;
  if (!is_election && event.type != isr_shrunk && event.type != isr_expanded) return {};
  const metadata::Topic* topic = teller.broker()->image().topic(event.topic.value());
  const metadata::Partition* state = topic != nullptr ? topic->partition(event.partition.value()) : nullptr;
  const auto says = [&](std::string_view name, const auto& value) {
    return (event.details + ',').contains(Event{}.with(name, value).details + ',');
  };
  if (state != nullptr && (is_election ? says("leader", state->leader) && says("leader_epoch", state->leader_epoch)
                                       : says("isr", state->isr)))
    return {};
  return broken("node {} tells what is not committed: {}", teller.id(), event.message);
}

}  // namespace klog::sim
