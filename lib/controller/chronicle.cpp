#include "controller/chronicle.h"

#include <fmt/ranges.h>

#include "base/callback.h"
#include "base/units.h"
#include "controller/narration.h"

namespace klog::controller {
namespace {

metadata::Nodes only_in(metadata::Nodes nodes, const metadata::Nodes& others) {
  std::erase_if(nodes, [&](NodeId node) { return metadata::contains(others, node); });
  return nodes;
}

std::string brokers_have(const metadata::Nodes& nodes) {
  return fmt::format(fmt::runtime(nodes.size() == 1 ? "broker {} has" : "brokers {} have"), fmt::join(nodes, ","));
}

class Chronicler {
 public:
  Chronicler(const metadata::Image& image, std::string_view why) : image_{image}, why_{why} {}

  void operator()(const metadata::PartitionChanged& record) {
    const TopicPartition name{image_.topic(record.key.topic)->name, record.key.partition};
    const metadata::Partition& last = *image_.partition(record.key);
    if (record.state.leader != last.leader) add_election(name, last, record.state);
    add_isr_changes(name, last, record.state);
  }
  void operator()(const metadata::BrokerChanged& record) { add_fencing(record.id, record.fenced); }
  void operator()(const metadata::BrokerRegistered& record) { add_fencing(record.broker.id, record.broker.fenced); }
  void operator()(const metadata::TopicCreated& record) {
    const std::string count = format_count(std::ssize(record.topic.partitions), "partition");
    events.push_back({EventType::topic_created, fmt::format("topic '{}' is created with {}", record.topic.name, count),
                      record.topic.name});
  }
  void operator()(const metadata::TopicRemoved& record) {
    const std::string& name = image_.topic(record.id)->name;
    events.push_back({EventType::topic_deleted, fmt::format("topic '{}' is deleted", name), name});
  }
  void operator()(const auto& /*record*/) {}

  std::vector<Event> events;

 private:
  static Event because(Event event, std::string_view cause) {
    event.message += fmt::format(", because {}", cause);
    return std::move(event).with("cause", cause);
  }

  void add_fencing(NodeId node, bool fenced) {
    const metadata::Broker* last = image_.broker(node);
    if (last == nullptr || fenced == last->fenced) return;
    Event event{EventType::broker_serving, fmt::format("broker {} serves clients", node)};
    if (fenced) event = Event{EventType::broker_fenced, fmt::format("{}, so it is fenced", why_)}.with("cause", why_);
    events.push_back(std::move(event).with("node", node));
  }

  void add_election(const TopicPartition& name, const metadata::Partition& last, const metadata::Partition& next) {
    Event event{EventType::leader_lost,
                fmt::format("{} has no leader until a replica with all its records is back", name)};
    if (next.leader) {
      const Succession kind = succession(last, next);
      event = {EventType::leader_elected,
               fmt::format("broker {} is elected leader of {} in epoch {}{}", *next.leader, name, next.leader_epoch,
                           kind == Succession::unclean       ? " by an unclean election, which may lose records"
                           : kind == Succession::longest_log ? " for having the longest log"
                                                             : "")};
      event.add("unclean", kind == Succession::unclean);
    }
    events.push_back(because(std::move(event), why_.empty() ? "its replicas have been reassigned" : why_)
                         .about(name)
                         .with("leader", next.leader)
                         .with("previous_leader", last.leader)
                         .with("leader_epoch", next.leader_epoch));
  }

  void add_isr_changes(const TopicPartition& name, const metadata::Partition& last, const metadata::Partition& next) {
    const std::string members = next.isr.empty() ? "nobody" : fmt::format("{}", fmt::join(next.isr, ","));
    const auto add = [&](EventType type, std::string_view verb, const metadata::Nodes& changed, std::string_view deed) {
      if (changed.empty()) return;
      const std::string cause = why_.empty() ? fmt::format("{} {}", brokers_have(changed), deed) : std::string{why_};
      events.push_back(because({type, fmt::format("the ISR of {} {} to {}", name, verb, members)}, cause)
                           .about(name)
                           .with("isr", next.isr)
                           .with("previous_isr", last.isr));
    };
    const metadata::Nodes gone = only_in(last.isr, next.isr);
    add(EventType::isr_shrunk, "shrinks", gone,
        only_in(gone, next.replicas).empty() ? "not caught up within replica.lag.time.max.ms" : "been reassigned");
    add(EventType::isr_expanded, "grows", only_in(next.isr, last.isr), "caught up");
  }

  const metadata::Image& image_;
  std::string_view why_;
};

}  // namespace

std::vector<Event> chronicle(const metadata::Image& image, const metadata::Records& records, std::string_view why) {
  Chronicler chronicler{image, why};
  for (const metadata::Record& record : records) std::visit(chronicler, record);
  return std::move(chronicler.events);
}

}  // namespace klog::controller
