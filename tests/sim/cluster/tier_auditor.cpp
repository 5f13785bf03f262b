#include "sim/cluster/tier_auditor.h"

#include "tiered/layout.h"

namespace klog::sim {

Status TierAuditor::inspect(const Node& node, const Auditor& partition) {
  if (!node.is_up()) return {};
  const metadata::Image& image = node.broker()->image();
  Watched& watched = watched_[partition.key()];
  if (watched.tier.revision != metadata::Revision{} && image.last_revision() >= watched.tier.revision) {
    watched.is_deleted |= image.partition(partition.key()) == nullptr;
  }

  if (const metadata::Tier& seen = image.tier(partition.key()); seen.revision > watched.tier.revision) {
    for (const metadata::RemoteSegment& segment : seen.segments) {
      if (segment.revision < watched.tier.revision) continue;
      ++uploads_;
      const auto name = tiered::SegmentName::of(node.broker()->control().cluster_id(), partition.key(), segment);
      if (!store_.objects.contains(name.batches()) || !store_.objects.contains(name.index())) {
        return broken("its tier names {}, which is not there", name.batches());
      }
      if (segment.end > watched.decided) return broken("offset {} was uploaded before it was decided", segment.end - 1);
    }
    watched.tier = seen;
  }

  const replication::Partition* replica = node.replica(partition.key());
  if (replica == nullptr) return {};
  const log::Log& log = replica->log();
  watched.decided = std::max(watched.decided, log.last_stable_offset());
  watched.start = std::max(watched.start, log.start_offset());
  if (log.first_held_offset() <= std::max(watched.start, watched.tier.end())) return {};
  return broken("its disk starts at offset {}, and the tier ends at {}", log.first_held_offset(), watched.tier.end());
}

Status TierAuditor::check_loss(const std::string& object) const {
  const std::optional<tiered::SegmentName> parsed = tiered::SegmentName::parse(object);
  if (!parsed) return broken("{} is deleted, and is not klog's", object);
  const tiered::SegmentName& name = *parsed;
  const auto found = watched_.find(name.key);
  if (found == watched_.end() || found->second.is_deleted) return {};
  const std::vector<metadata::RemoteSegment>& segments = found->second.tier.segments;
  if (std::ranges::count(segments, name.revision, &metadata::RemoteSegment::revision) == 0) return {};
  return broken("{} is deleted or written over, and a tier names it", object);
}

}  // namespace klog::sim
