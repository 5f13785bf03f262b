#pragma once

#include <memory>
#include <optional>

#include "sim/cluster/cluster.h"

namespace klog::sim {

// Damage to one closed segment of one replica, until that replica has replaced its files.
class Rot {
 public:
  // Flips a bit of a segment, cuts it short or removes it. Nothing happens unless every replica has it on disk.
  static std::optional<Rot> strike(SimCluster& cluster, Node& node, Auditor& partition);

  NodeId node() const { return node_->id(); }
  // Once it says yes, the Auditor reads that replica again.
  bool has_healed();

 private:
  Rot(Node& node, Auditor& partition);

  Node* node_;
  Auditor* partition_;
  std::string path_;
  std::shared_ptr<Inode> directory_;
};

}  // namespace klog::sim
