#include "client/cluster.h"

#include "client/errors.h"

namespace klog::client {

Cluster::Cluster(Runtime runtime, const Settings& settings, bool create_topics, Callback<> on_update)
    : runtime_{runtime},
      settings_{settings},
      create_topics_{create_topics && !settings.read_only},
      on_update_{std::move(on_update)},
      brokers_{runtime, settings, [this] { refresh(); }},
      timer_{runtime.clock} {}

const TopicState& Cluster::watch(std::string_view topic) {
  const auto [entry, added] = topics_.try_emplace(std::string{topic}, std::string{topic});
  if (added) {
    earliest_refresh_ = {};
    wanted_ = false;
    refresh();
  }
  return entry->second;
}

void Cluster::refresh() {
  if (std::exchange(wanted_, true) || refreshing_) return;
  const Instant now = runtime_.clock.now();
  if (now > earliest_refresh_ + settings_.retry_backoff_max) backoff_.reset();  // This is new trouble.
  timer_.at(std::max(now, earliest_refresh_), [this] { start_refresh(); });
}

void Cluster::refresh_for(const TopicState& topic) {
  if (create_topics_ && topic.denied()) to_create_.insert(&topic);
  refresh();
}

// A request may create all the topics that it names, so one that does leaves out those that have been deleted.
void Cluster::start_refresh() {
  refreshing_ = true;
  wanted_ = false;
  std::vector<std::string> names;
  const std::set<const TopicState*> to_create = std::exchange(to_create_, {});
  for (const auto& [name, topic] : topics_) {
    if (!to_create.empty() && topic.denied() && !to_create.contains(&topic)) continue;
    if (name.size() <= max_wire_name) names.push_back(name);
  }
  brokers_.fetch_metadata(names, !to_create.empty(), [this](const auto& answer) { finish_refresh(answer); });
}

void Cluster::finish_refresh(const Result<Brokers::Answer>& answer) {
  unreachable_ = answer ? std::nullopt : std::optional{answer.error()};
  if (answer) {
    std::set<NodeId> deposed;
    for (const auto& topic : answer->metadata.topics) {
      const auto watched = topics_.find(topic.name.value_or(""));
      if (watched != topics_.end() && watched->second.merge(topic, deposed)) backoff_.reset();
    }
    for (const NodeId node : deposed) brokers_.distrust(node);
  }
  brokers_.prefer_another();
  refreshing_ = false;
  const Instant now = runtime_.clock.now();
  earliest_refresh_ = now + backoff_.next(settings_, runtime_.random);
  timer_.at(wanted_ ? earliest_refresh_ : now + settings_.metadata_max_age, [this] { start_refresh(); });
  on_update_();
}

std::optional<NodeId> Cluster::leader_of(const TopicState& topic, PartitionId partition) const {
  const PartitionInfo* info = topic.partition(partition);
  return info && info->leader && brokers_.knows(*info->leader) ? info->leader : std::nullopt;
}

std::optional<Error> Cluster::verdict_on(const TopicState& topic) const {
  const std::string& name = topic.info().name;
  if (name.size() > max_wire_name) return refusal(ErrorCode::invalid_topic_exception, topic_subject(name));
  if (brokers_.hopeless()) return unreachable_;
  // While it creates a topic, Kafka denies it just as it does when it will not, so a producer can only wait.
  const bool refused = topic.error() != ErrorCode::none && !is_retriable(topic.error());
  if (refused || (topic.missing() && !create_topics_)) return refusal(topic.error(), topic_subject(name));
  return std::nullopt;
}

Error Cluster::explain(const TopicState& topic, const std::optional<Error>& last) const {
  if (unreachable_) return *unreachable_;
  if (topic.error() != ErrorCode::none) return refusal(topic.error(), topic_subject(topic.info().name));
  if (last) return *last;
  return topic.known() ? Error{ErrorCode::request_timed_out, "the leader has not answered",
                               "check that its followers and a majority of the controllers are up"}
                       : brokers_.silence();
}

}  // namespace klog::client
