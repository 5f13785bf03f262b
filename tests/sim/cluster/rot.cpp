#include "sim/cluster/rot.h"

#include <algorithm>

#include "log/names.h"
#include "log/state_files.h"

namespace klog::sim {

Rot::Rot(Node& node, Auditor& partition)
    : node_{&node},
      partition_{&partition},
      path_{fmt::format("{}/{}", data_directory, partition.name())},
      directory_{node.host().files().find(path_)} {}

std::optional<Rot> Rot::strike(SimCluster& cluster, Node& node, Auditor& partition) {
  if (node.replica(partition.key()) == nullptr) return std::nullopt;
  Rot rot{node, partition};
  // Above the recovery point, damage would pass for a torn tail at the next start.
  FileSystem& files = node.host().files();
  files.sync_directory(*rot.directory_);
  const auto checkpoint =
      log::read_state<log::Checkpoint>(node.host().runtime().disk, log::join(rot.path_, log::checkpoint_name));
  if (!checkpoint || checkpoint->segments.size() < 2) return std::nullopt;
  Random& random = cluster.world().random();
  const std::size_t number = random.below(checkpoint->segments.size() - 1);
  const auto has_it = [&](NodeId id) {
    const replication::Partition* replica = cluster.node(id).replica(partition.key());
    return replica != nullptr && replica->log().synced_offset() >= checkpoint->segments[number + 1].base;
  };
  if (!std::ranges::all_of(partition.state().replicas, has_it)) return std::nullopt;

  const std::string path =
      log::join(rot.path_, log::segment_file_name(checkpoint->segments[number].base, log::log_suffix));
  Inode& file = *files.find(path);
  const std::size_t position = random.below(random.one_in(2) ? record::header_size : file.content.size());
  const auto kind = random.below(6);
  if (kind == 0) {
    files.link(files.place_of(path), nullptr);
    files.sync_directory(*rot.directory_);
  } else if (kind == 1) {
    file.truncate(position);
    file.sync();
  } else {
    file.content[position] = static_cast<char>(file.content[position] ^ 1 << random.below(8));
  }
  node.host().write_log(LogLevel::info, fmt::format("* {} {} at {}", path,
                                                    kind == 0   ? "lost"
                                                    : kind == 1 ? "cut"
                                                                : "flipped",
                                                    position));
  partition.excuse(node.id());
  return rot;
}

bool Rot::has_healed() {
  FileSystem& files = node_->host().files();
  if (files.find(path_) == directory_) return false;
  files.sync_directory(*files.find(data_directory));  // So that no power cut brings it back.
  partition_->excuse(std::nullopt);
  return true;
}

}  // namespace klog::sim
