#include "sim/cluster/classic_workload.h"

#include <algorithm>
#include <array>

namespace klog::sim {

ClassicWorkload::ClassicWorkload(SimCluster& cluster)
    : cluster_{cluster}, topic_{cluster.partitions().front().name().topic}, settings_{cluster.client_settings()} {
  using enum client::Assignor;
  static constexpr std::array assignors{range, round_robin, sticky, cooperative_sticky};
  settings_.group_id = "classic";
  settings_.assignors = {cluster.world().random().pick(assignors)};
  settings_.timeout = 10min;
  settings_.request_timeout = 3s;
  settings_.session_timeout = 3s;
  settings_.max_poll_interval = 6s;
  settings_.auto_commit_interval = 500ms;
  for (const char* name : {"consumer1", "consumer2", "consumer3"}) {
    restart(members_.emplace_back(name, cluster.world().host(name).runtime().clock));
  }
}

void ClassicWorkload::restart(Member& member) {
  client::Settings settings = settings_;
  settings.client_id = member.name;
  member.consumer.emplace(cluster_.world().host(member.name).runtime(), std::move(settings),
                          [this, &member] { cluster_.check(drain(member)); });
  member.consumer->subscribe({.topics = {topic_}});
  member.timer.after(cluster_.world().between(1s, 60s), [this, &member] { restart(member); });
}

Status ClassicWorkload::drain(Member& member) {
  while (true) {
    const auto polled = member.consumer->poll();
    if (!polled) return broken("{} failed: {}", member.name, polled.error());
    if (!*polled) return {};
    if (const auto* assigned = std::get_if<client::Assigned>(&**polled)) {
      const client::GroupIdentity self = member.consumer->identity();
      for (const TopicPartition& partition : assigned->partitions) {
        const Generation generation = or_none(self.generation);
        const std::string& owner = owners_.try_emplace({generation, partition}, self.member_id).first->second;
        if (owner != self.member_id) return broken("{} has two owners in generation {}", partition, generation);
      }
    } else if (const auto* fetched = std::get_if<client::Fetched>(&**polled)) {
      Offset& next = read_[fetched->partition];
      for (const record::Record& record : fetched->records) {
        if (record.offset > next) return broken("the group skipped offset {} of {}", next, fetched->partition);
        next = std::max(next, record.offset + 1);
      }
    }
  }
}

bool ClassicWorkload::is_at_end(const client::Positions& positions) const {
  return std::ranges::all_of(cluster_.partitions(), [&](const Auditor& partition) {
    const auto found = positions.find(partition.name());
    return partition.name().topic != topic_ || (found != positions.end() && found->second == partition.committed());
  });
}

Status ClassicWorkload::finish() {
  for (Member& member : members_) member.timer.cancel();
  KLOG_TRY(cluster_.await("the classic group has read all", [this] { return is_at_end(read_); }));
  client::PartitionSet partitions;
  for (const auto& [partition, next] : read_) partitions.insert(partition);
  for (int tries = 0; tries < 60; ++tries, cluster_.run_for(1s)) {
    const auto answer = std::make_shared<std::optional<Result<client::Positions>>>();
    members_.front().consumer->committed(partitions, [answer](auto positions) { *answer = std::move(positions); });
    KLOG_TRY(cluster_.await("the classic group's offsets are fetched", [&] { return answer->has_value(); }));
    if (**answer && is_at_end(***answer)) return {};
  }
  return broken("the classic group has not committed all that it read");
}

}  // namespace klog::sim
