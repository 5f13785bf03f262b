// What partitions keep in object storage, and the settings that govern it.
#include "controller/tiers.h"

#include "metadata/overrides.h"

namespace klog::controller {
namespace {

bool is_tiered(const View& view, const metadata::Configs& own) {
  const auto config = view.config.topic_defaults.with(metadata::overrides_of(view.image, std::nullopt, own));
  return config && config->tiered;
}

Status check_tier_change(const View& view, const AlterTier& request) {
  const metadata::Partition* partition = view.image.partition(request.key);
  if (!partition) return fail(ErrorCode::unknown_topic_id, "the topic has been deleted");
  if (partition->leader_epoch != request.leader_epoch) return fail(ErrorCode::fenced_leader_epoch);
  const metadata::Tier& tier = view.image.tier(request.key);
  if (tier.revision != request.revision) return fail(ErrorCode::invalid_update_version);
  if (!is_tiered(view, view.image.topic(request.key.topic)->configs)) {
    return fail(ErrorCode::policy_violation, "remote.storage.enable is off");
  }
  const std::optional<metadata::RemoteSegment>& added = request.added;
  const bool fits = added ? tier.leader_epoch == request.leader_epoch && added->revision == tier.revision &&
                                (tier.segments.empty() || added->base == tier.end()) && added->base < added->end &&
                                request.start == (tier.segments.empty() ? added->base : tier.start)
                          : request.start >= tier.start && request.start <= tier.end();
  return fits ? Status{} : fail(ErrorCode::invalid_request, "the change does not follow on from what is uploaded");
}

Status check_local_limit(std::string_view topic, std::string_view unit, std::int64_t local,
                         std::optional<std::int64_t> whole, bool uploads_paused) {
  if (local == config::TopicConfig::as_retention || local == whole.value_or(-1)) return {};
  if (whole && (local < 0 || local > *whole)) {
    return fail(ErrorCode::invalid_config,
                fmt::format("topic '{0}' would have a local.retention.{1} of {2}, beyond its retention.{1} of {3}",
                            topic, unit, local, *whole),
                "lower the first or raise the second");
  }
  if (!uploads_paused) return {};
  return fail(
      ErrorCode::invalid_config,
      fmt::format("local.retention.{} cannot trim the disk of topic '{}' under remote.log.copy.disable", unit, topic),
      "set it to -2");
}

}  // namespace

// Every change names the revision that it follows. So of all tries and all leaders, past and present, one wins, and
// segments neither overlap nor count twice.
Decision<AlterTier::Response> decide(const View& view, const AlterTier& request) {
  if (Status allowed = check_tier_change(view, request); !allowed) return {.reply = {std::move(allowed).error()}};
  metadata::TierChanged record{.key = request.key,
                               .revision = successor(view.image.last_revision()),
                               .leader_epoch = request.leader_epoch,
                               .start = request.start};
  if (request.added) record.added.push_back(*request.added);
  return {.records = {std::move(record)}};
}

Status check_tier_settings(const View& view, std::string_view topic, const config::TopicConfig& config) {
  if (!config.tiered) return {};
  if (config.compacted) {
    return fail(ErrorCode::invalid_config, fmt::format("topic '{}' cannot be both compacted and tiered", topic),
                "take compact out of cleanup.policy, or leave remote.storage.enable off");
  }
  if (view.config.tiering.url.empty()) {
    return fail(ErrorCode::invalid_config,
                fmt::format("topic '{}' asks for remote.storage.enable, and the cluster has no store", topic),
                "set remote.storage.url on every node, the controllers too");
  }
  const auto millis = config.retention_time < forever ? std::optional{to_millis(config.retention_time)} : std::nullopt;
  KLOG_TRY(check_local_limit(topic, "ms", config.local_retention_millis, millis, config.uploads_paused));
  return check_local_limit(topic, "bytes", config.local_retention_bytes, config.retention_bytes, config.uploads_paused);
}

Status forsake_tiers(const View& view, const metadata::Topic& topic, const metadata::Configs& next,
                     metadata::Records& records) {
  const config::TopicConfig config = KLOG_TRY(config::TopicConfig{}.with(next));
  if (config.tiered || !is_tiered(view, topic.configs)) return {};
  if (!config.may_forsake_tier) {
    return fail(
        ErrorCode::invalid_config,
        fmt::format("turning remote.storage.enable off would delete the remote records of topic '{}'", topic.name),
        "set remote.log.delete.on.disable=true with it, or keep them and set remote.log.copy.disable=true");
  }
  for (PartitionId index{}; topic.partition(index); index = successor(index)) {
    const metadata::Tier& tier = view.image.tier({topic.id, index});
    if (tier.revision == metadata::Revision{}) continue;
    records.emplace_back(metadata::TierChanged{.key = {topic.id, index},
                                               .revision = successor(view.image.last_revision()),
                                               .start = tier.end(),
                                               .forsaken = tier.end()});
  }
  return {};
}

Status check_none_tiered_inherits_compaction(const View& view, const metadata::Configs& cluster_settings,
                                             const metadata::Records& pending) {
  const auto set = cluster_settings.find("log.cleanup.policy");
  const std::string_view policy =
      set != cluster_settings.end() ? set->second : view.config.text_of("log.cleanup.policy");
  std::map<TopicId, const metadata::Configs*> changed;
  for (const metadata::Record& record : pending) {
    if (const auto* change = std::get_if<metadata::TopicConfigured>(&record)) changed[change->id] = &change->configs;
  }
  for (const auto& [id, topic] : view.image.topics()) {
    const metadata::Configs& next = changed.contains(id) ? *changed[id] : topic.configs;
    if (!next.contains("remote.storage.enable")) continue;
    metadata::Configs own = next;
    own.emplace("cleanup.policy", policy);
    const config::TopicConfig config = KLOG_TRY(config::TopicConfig{}.with(own));
    if (config.compacted) KLOG_TRY(check_tier_settings(view, topic.name, config));
  }
  return {};
}

}  // namespace klog::controller
