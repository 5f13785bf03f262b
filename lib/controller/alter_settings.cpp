// The settings of topics and brokers change while they run.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include <fmt/ranges.h>

#include "base/assert.h"
#include "base/strings.h"
#include "controller/partition_change.h"
#include "controller/tiers.h"
#include "metadata/overrides.h"
#include "metadata/throttle.h"
#include "metadata/topic_name.h"

namespace klog::controller {
namespace {

using Scope = AlterSettings::Scope;
using Verb = AlterSettings::Verb;

std::optional<NodeId> broker_of(const AlterSettings::Resource& resource) {
  return resource.scope == Scope::broker ? std::optional{resource.broker} : std::nullopt;
}

Result<const config::Setting*> find_changeable(Scope scope, const std::string& name) {
  if (scope == Scope::topic) return config::find_topic_setting(name);
  auto setting = config::find_broker_setting(name);
  if (name == "log.retention.hours" || name == "log.retention.minutes") {
    return fail(ErrorCode::invalid_request, fmt::format("{} is read only at a start", name), "set log.retention.ms");
  }
  if (setting ? (*setting)->topic_name.empty() && !(*setting)->is_dynamic
              : std::ranges::count(config::kafka_setting_names(), name) > 0) {
    return fail(ErrorCode::invalid_request, fmt::format("{} is read-only while a broker runs", name),
                "only throttles and the defaults of topic settings can change, so give it to the broker at its start");
  }
  if (scope == Scope::broker && name == "unclean.leader.election.enable") {
    return fail(ErrorCode::invalid_request, fmt::format("{} cannot differ between brokers", name),
                "the controller holds the elections, so set it for the whole cluster or for a topic");
  }
  if (scope == Scope::broker && name == "log.cleanup.policy") {
    return fail(ErrorCode::invalid_request, fmt::format("{} cannot differ between brokers", name),
                "replicas would keep different records, so set it for the whole cluster or for a topic");
  }
  return setting;
}

// The value that holds where the resource sets none.
std::string_view inherited_value(const View& view, const config::Setting& setting) {
  if (const std::string* text = metadata::find_override(view.image, std::nullopt, {}, setting)) return *text;
  return setting.name.empty() ? setting.default_value : view.config.text_of(setting.name);
}

std::string edit_list(std::string_view list, const AlterSettings::Edit& edit) {
  std::vector<std::string_view> items = split_list(list);
  for (const std::string_view item : split_list(edit.value)) {
    if (edit.verb == Verb::subtract) {
      std::erase(items, item);
    } else if (std::ranges::count(items, item) == 0) {
      items.push_back(item);
    }
  }
  return fmt::format("{}", fmt::join(items, ","));
}

Result<metadata::Configs> apply_edits(const View& view, const AlterSettings::Resource& resource,
                                      metadata::Configs configs) {
  std::set<std::string_view> seen;
  for (const AlterSettings::Edit& edit : resource.edits) {
    const config::Setting& setting = *KLOG_TRY(find_changeable(resource.scope, edit.name));
    if (!seen.insert(edit.name).second) {
      return fail(ErrorCode::invalid_request, fmt::format("the request changes {} more than once", edit.name));
    }
    if (edit.verb == Verb::remove) {
      configs.erase(edit.name);
      continue;
    }
    std::string text = edit.value;
    if (edit.verb != Verb::set) {
      if (setting.type != config::Type::list) {
        return fail(ErrorCode::invalid_config, fmt::format("{} is no list to append to or subtract from", edit.name),
                    fmt::format("set it to {}", setting.allowed()));
      }
      KLOG_TRY(setting.parse(edit.name, edit.value));
      const auto own = configs.find(edit.name);
      text = edit_list(own != configs.end() ? std::string_view{own->second} : inherited_value(view, setting), edit);
    }
    KLOG_TRY(setting.parse(edit.name, text));
    configs[edit.name] = std::move(text);
  }
  return configs;
}

Status alter_topic_settings(const View& view, const AlterSettings::Resource& resource, bool replace,
                            metadata::Records& records) {
  KLOG_TRY(metadata::validate_topic_name(resource.topic));
  const metadata::Topic* topic = view.image.topic(resource.topic);
  if (!topic) {
    return fail(ErrorCode::unknown_topic_or_partition, fmt::format("topic {} does not exist", quote(resource.topic)));
  }
  metadata::Configs next = KLOG_TRY(apply_edits(view, resource, replace ? metadata::Configs{} : topic->configs));
  KLOG_TRY(check_topic_settings(view, topic->name, next));
  const auto policy = next.find("cleanup.policy");
  if (metadata::is_internal_topic(topic->name) && (policy == next.end() || policy->second != "compact")) {
    return fail(ErrorCode::invalid_config,
                fmt::format("topic '{}' would lose commits, or grow without end", topic->name),
                "keep cleanup.policy=compact on it");
  }
  KLOG_TRY(forsake_tiers(view, *topic, next, records));
  if (next != topic->configs) records.emplace_back(metadata::TopicConfigured{topic->id, std::move(next)});
  return {};
}

Status alter_broker_settings(const View& view, const AlterSettings::Resource& resource, bool replace,
                             metadata::Records& records) {
  const std::optional<NodeId> id = broker_of(resource);
  if (id && !view.image.broker(*id)) {
    return fail(ErrorCode::invalid_request, fmt::format("the cluster has no broker {}", *id));
  }
  const metadata::Configs& last = view.image.broker_configs(id);
  metadata::Configs next = KLOG_TRY(apply_edits(view, resource, replace ? metadata::Configs{} : last));
  const auto lag = [&](std::string_view name) {
    const auto own = next.find(name);
    const config::Setting& setting = **config::find_broker_setting(name);
    const std::string_view inherited = id ? inherited_value(view, setting) : view.config.text_of(name);
    return setting.parse(name, own != next.end() ? std::string_view{own->second} : inherited)
        .value_or(config::Value{})
        .number;
  };
  if (lag("log.cleaner.min.compaction.lag.ms") > lag("log.cleaner.max.compaction.lag.ms")) {
    return fail(ErrorCode::invalid_config,
                "log.cleaner.min.compaction.lag.ms would be above log.cleaner.max.compaction.lag.ms",
                "lower the first or raise the second");
  }
  if (!id) KLOG_TRY(check_none_tiered_inherits_compaction(view, next, records));
  if (next != last) records.emplace_back(metadata::BrokerConfigured{id, std::move(next)});
  return {};
}

// Adds what the new settings mean for partitions, to the same entry. Under a lower min.insync.replicas the high
// watermark may move again, and leave the eligible replicas behind, or a move may end; and an unclean election may now
// be allowed.
void revisit_partitions(const View& view, metadata::Records& records) {
  std::vector<metadata::PartitionKey> ailing;
  for (const auto& [id, topic] : view.image.topics()) {
    for (PartitionId index{}; const metadata::Partition* partition = topic.partition(index); index = successor(index)) {
      if (!partition->leader || partition->is_moving() || !partition->eligible.empty() ||
          !partition->last_known.empty())
        ailing.push_back({id, index});
    }
  }
  if (ailing.empty()) return;

  metadata::Image after = view.image;
  metadata::Changes changes;
  const Status replayed = after.replay(records, changes);
  KLOG_ASSERT(replayed.has_value(), replayed.error());
  for (const metadata::PartitionKey& key : ailing) {
    PartitionChange change{{after, view.config, view.log_ends}, *after.topic(key.topic), key.partition};
    change.set_isr(after.partition(key)->isr);
    change.elect();
    change.finish(records);
  }
}

}  // namespace

Status check_topic_settings(const View& view, std::string_view topic, const metadata::Configs& own) {
  const config::TopicConfig all =
      KLOG_TRY(view.config.topic_defaults.with(metadata::overrides_of(view.image, std::nullopt, own)));
  KLOG_TRY(check_tier_settings(view, topic, all));
  for (const metadata::Throttle& throttle : {metadata::leader_throttle, metadata::follower_throttle}) {
    if (const auto list = own.find(throttle.replicas); list != own.end()) KLOG_TRY(throttle.check(list->second));
  }
  const bool sets_a_lag = own.contains("min.compaction.lag.ms") || own.contains("max.compaction.lag.ms");
  if (!sets_a_lag || all.min_compaction_lag <= all.max_compaction_lag) return {};
  return fail(ErrorCode::invalid_config,
              fmt::format("topic '{}' would have a min.compaction.lag.ms of {}, above its max.compaction.lag.ms of {}",
                          topic, to_millis(all.min_compaction_lag), to_millis(all.max_compaction_lag)),
              "lower the first or raise the second");
}

Decision<AlterSettings::Response> decide(const View& view, const AlterSettings& request) {
  const auto key_of = [](const AlterSettings::Resource& resource) {
    return std::tuple{resource.scope, std::string_view{resource.topic}, resource.broker};
  };
  std::map<std::tuple<Scope, std::string_view, NodeId>, int> mentions;
  for (const AlterSettings::Resource& resource : request.resources) ++mentions[key_of(resource)];

  Decision<AlterSettings::Response> decision;
  decision.reply.resources.resize(request.resources.size());
  // Topics go first, so that the cluster's new defaults are checked against their new settings.
  std::vector<std::size_t> order(request.resources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t i) { return request.resources[i].scope == Scope::topic; });
  for (const std::size_t i : order) {
    const AlterSettings::Resource& resource = request.resources[i];
    const auto alter = resource.scope == Scope::topic ? alter_topic_settings : alter_broker_settings;
    Status status = mentions[key_of(resource)] == 1
                        ? alter(view, resource, request.replace, decision.records)
                        : fail(ErrorCode::invalid_request, "the request names this topic or broker more than once");
    if (!status) decision.reply.resources[i].error = std::move(status).error();
  }
  if (request.validate_only) decision.records.clear();
  if (!decision.records.empty()) revisit_partitions(view, decision.records);
  return decision;
}

}  // namespace klog::controller
