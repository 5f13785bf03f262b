#include "group/coordinator.h"

#include <algorithm>

namespace klog::group {

Coordinator::Coordinator(Runtime runtime, const config::GroupConfig& config, const controller::ControlPlane& control,
                         replication::Replicas& replicas)
    : surroundings_{
          .runtime = runtime,
          .config = config,
          .image = [&control]() -> const metadata::Image& { return control.image(); },
          .check_room = [this,
                         &config] { return host_.check_room(config.max_groups, "group.coordinator.max.groups"); }},
      host_{{.runtime = runtime,
             .control = control,
             .replicas = replicas,
             .topic = metadata::offsets_topic,
             .commit_timeout = config.commit_timeout,
             .make_machine =
                 [this](coordinator::Journal& journal) { return std::make_unique<Shard>(surroundings_, journal); }}},
      expiry_{runtime.clock} {}

void Coordinator::follow(const metadata::Changes& changes) {
  if (changes.everything || changes.acls || !changes.topics.empty()) ++surroundings_.topics_version;
  host_.follow(changes);
  const auto is_deleted = [this](TopicId topic) { return surroundings_.image().topic(topic) == nullptr; };
  if (changes.everything || std::ranges::any_of(changes.topics, is_deleted)) {
    for (Shard* shard : shards()) shard->forget_deleted_topics();
  }
  schedule_expiry();
}

void Coordinator::schedule_expiry() {
  if (host_.is_idle()) return expiry_.cancel();
  if (expiry_.pending()) return;
  expiry_.after(surroundings_.config.offsets_check_interval, [this] {
    for (Shard* shard : shards()) shard->expire();
    schedule_expiry();
  });
}

Result<Shard*> Coordinator::find(std::string_view group) const {
  coordinator::Machine* const machine = KLOG_TRY(host_.find(group));
  return static_cast<Shard*>(machine);
}

}  // namespace klog::group
