#include "controller/partition_change.h"

#include <algorithm>

#include "base/strings.h"
#include "metadata/overrides.h"

namespace klog::controller {

using metadata::contains;
using metadata::Nodes;

namespace {

Nodes those_of(Nodes nodes, auto wanted) {
  std::erase_if(nodes, std::not_fn(wanted));
  return nodes;
}

}  // namespace

PartitionChange::PartitionChange(const View& view, const metadata::Topic& topic, PartitionId index,
                                 const metadata::Broker* changed)
    : view_{view},
      topic_{topic},
      key_{topic.id, index},
      changed_{changed},
      last_{*topic.partition(index)},
      next_{last_} {}

// All lists are kept in the order of the replicas, which is the order of preference.
void PartitionChange::set_isr(const Nodes& isr) {
  const auto in_sync = [&](NodeId node) { return contains(isr, node); };
  if (isr.size() >= min_isr()) {
    next_.eligible.clear();
    next_.last_known.clear();
  } else {
    next_.eligible = those_of(next_.replicas, [&](NodeId node) {
      return !in_sync(node) && (contains(next_.isr, node) || contains(next_.eligible, node));
    });
    std::erase_if(next_.last_known, in_sync);
  }
  next_.isr = those_of(next_.replicas, in_sync);
  if (next_.leader && !contains(next_.isr, *next_.leader)) next_.leader.reset();
}

void PartitionChange::drop_inactive() {
  Nodes isr = active_among(next_.isr);
  if (isr.empty() && next_.leader && !broker(*next_.leader).fenced) isr = {*next_.leader};
  set_isr(isr);
}

void PartitionChange::distrust(NodeId node) {
  if (std::erase(next_.eligible, node) == 0) return;
  next_.last_known =
      those_of(next_.replicas, [&](NodeId each) { return each == node || contains(next_.last_known, each); });
}

void PartitionChange::doubt_sole_heir(NodeId node) {
  if (next_.isr.empty() && next_.eligible.empty() && next_.last_known == Nodes{node}) next_.last_known = next_.replicas;
}

bool PartitionChange::disown(NodeId node) {
  const auto is_another = [node](NodeId each) { return each != node; };
  const Nodes isr = those_of(next_.isr, is_another);
  if (isr.empty() && those_of(active_among(next_.eligible), is_another).empty()) return false;
  set_isr(isr);
  std::erase(next_.eligible, node);
  std::erase(next_.last_known, node);
  elect();
  return true;
}

bool PartitionChange::depose_leader() {
  if (active_among(those_of(next_.replicas, [this](NodeId each) { return each != next_.leader; })).empty())
    return false;
  next_.leader.reset();
  next_.isr.clear();
  next_.eligible.clear();
  next_.last_known = next_.replicas;
  return true;
}

void PartitionChange::elect() {
  if (next_.leader) return;
  if (!next_.isr.empty()) {
    next_.leader = next_.isr.front();
  } else if (const Nodes eligible = active_among(next_.eligible); !eligible.empty()) {
    lead_alone(eligible.front());
  } else if (next_.eligible.empty() && active_among(next_.last_known) == next_.last_known &&
             comparable(next_.last_known)) {
    // The losers stay last-known: if the winner loses its tail before they have caught up, they still hold the data.
    lead_alone(furthest(next_.last_known));
  } else if (allows_unclean() && comparable(active_among(next_.replicas))) {
    elect_unclean();
  }
}

void PartitionChange::elect_preferred() { next_.leader = next_.replicas.front(); }

bool PartitionChange::elect_unclean() {
  const Nodes live = active_among(next_.replicas);
  if (live.empty()) return false;
  // The winner's log becomes the truth, so what the others hold no longer counts.
  next_.eligible.clear();
  next_.last_known.clear();
  lead_alone(furthest(live));
  return true;
}

bool PartitionChange::move_to(const Nodes& target) {
  const Nodes origin = next_.is_moving() ? next_.origin : next_.replicas;
  const Nodes removing = those_of(origin, [&](NodeId node) { return !contains(target, node); });
  Nodes replicas = target;
  replicas.insert(replicas.end(), removing.begin(), removing.end());
  const bool drops_a_holder = std::ranges::any_of(next_.adding, [&](NodeId node) {
    return !contains(replicas, node) &&
           (contains(next_.isr, node) || contains(next_.eligible, node) || contains(next_.last_known, node));
  });
  next_.origin = origin;
  next_.adding = those_of(target, [&](NodeId node) { return !contains(origin, node); });
  next_.removing = removing;
  keep_only(replicas);
  return !drops_a_holder || next_.isr.size() >= min_isr();
}

// All that is committed is then on as many replicas as the target promises. A partition that shrinks must have all of
// them in sync, as in Kafka.
void PartitionChange::end_move_if_done() {
  if (!next_.is_moving()) return;
  const Nodes target = those_of(next_.replicas, [&](NodeId node) { return !contains(next_.removing, node); });
  const auto in_sync = [&](NodeId node) { return contains(next_.isr, node); };
  const std::size_t needed = target.size() < next_.origin.size() ? target.size() : min_isr(target, std::ssize(target));
  const bool only_reorders = next_.adding.empty() && next_.removing.empty();
  if (!only_reorders && (!std::ranges::all_of(next_.adding, in_sync) || those_of(target, in_sync).size() < needed))
    return;
  next_.origin.clear();
  next_.adding.clear();
  next_.removing.clear();
  keep_only(target);
}

// A new leader epoch makes the leader forget a replica that goes, which might come back with an empty log.
void PartitionChange::keep_only(const Nodes& replicas) {
  const auto stays = [&](NodeId node) { return contains(replicas, node); };
  if (!std::ranges::all_of(next_.replicas, stays)) renew_leadership();
  next_.replicas = replicas;
  next_.last_known = those_of(replicas, [&](NodeId node) { return contains(next_.last_known, node); });
  set_isr(those_of(next_.isr, stays));
  elect();
}

void PartitionChange::finish(metadata::Records& records, bool even_unchanged) {
  end_move_if_done();
  if (next_ == last_ && !even_unchanged) return;
  next_.epoch = successor(last_.epoch);
  if (next_.leader != last_.leader) next_.leader_epoch = successor(last_.leader_epoch);
  records.emplace_back(metadata::PartitionChanged{.key = key_, .state = next_});
}

const metadata::Broker& PartitionChange::broker(NodeId node) const {
  return changed_ && changed_->id == node ? *changed_ : *view_.image.broker(node);
}

std::optional<std::int64_t> PartitionChange::overridden(const config::Setting& setting,
                                                        std::optional<NodeId> node) const {
  const std::string* text = metadata::find_override(view_.image, node, topic_.configs, setting);
  if (!text) return std::nullopt;
  const Result<config::Value> value = setting.parse(setting.name, *text);
  return value ? std::optional{value->number} : std::nullopt;
}

bool PartitionChange::allows_unclean() const {
  static const config::Setting& setting = **config::find_topic_setting("unclean.leader.election.enable");
  const auto given = overridden(setting, std::nullopt);
  return given ? *given != 0 : view_.config.topic_defaults.unclean_leader_election;
}

// Below this size no leader moves the high watermark. Brokers' defaults may differ, and only the lowest is safe.
std::size_t PartitionChange::min_isr(const Nodes& replicas, std::ptrdiff_t replication_factor) const {
  static const config::Setting& setting = **config::find_topic_setting("min.insync.replicas");
  std::int64_t lowest = replication_factor;
  for (const NodeId node : replicas) {
    lowest = std::min(lowest, overridden(setting, node).value_or(broker(node).min_insync_replicas));
  }
  return static_cast<std::size_t>(std::max<std::int64_t>(lowest, 1));
}

Nodes PartitionChange::active_among(const Nodes& nodes) const {
  return those_of(nodes, [&](NodeId node) { return broker(node).active(); });
}

std::optional<LogEnd> PartitionChange::log_end(NodeId node) const {
  const auto reports = view_.log_ends.find(key_);
  if (reports == view_.log_ends.end()) return std::nullopt;
  const auto found = reports->second.find(node);
  if (found == reports->second.end()) return std::nullopt;
  const LogEndReport& report = found->second;
  if (report.broker_epoch != broker(node).epoch || report.leader_epoch != last_.leader_epoch) return std::nullopt;
  return report.end;
}

// Whether enough is known to say which of the nodes has the most.
bool PartitionChange::comparable(const Nodes& nodes) const {
  if (nodes.size() <= 1) return !nodes.empty();
  return std::ranges::all_of(nodes, [&](NodeId node) { return log_end(node).has_value(); });
}

NodeId PartitionChange::furthest(const Nodes& nodes) const {
  return *std::ranges::max_element(nodes, {}, [&](NodeId node) { return log_end(node); });
}

void PartitionChange::lead_alone(NodeId node) {
  set_isr({node});
  next_.leader = node;
}

Result<std::pair<const metadata::Topic*, const metadata::Partition*>> find_partition(const View& view,
                                                                                     const TopicPartition& name) {
  const metadata::Topic* topic = view.image.topic(name.topic);
  if (topic && topic->partition(name.partition)) return std::pair{topic, topic->partition(name.partition)};
  return fail(ErrorCode::unknown_topic_or_partition,
              fmt::format("there is no partition {} of topic {}", name.partition, quote(name.topic)));
}

bool can_restore_preferred(const metadata::Partition& partition) {
  const NodeId preferred = partition.replicas.front();
  return partition.leader != preferred && contains(partition.isr, preferred);
}

}  // namespace klog::controller
