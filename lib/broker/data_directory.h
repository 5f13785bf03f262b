#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/ids.h"
#include "base/uuid.h"
#include "runtime/disk.h"

namespace klog::broker {

// A node's hold on its data directory: the lock, whose data it is, and whether the last run stopped cleanly.
// Every call blocks on the disk, which a node does only while it starts or stops.
class DataDirectory {
 public:
  // What a run leaves behind after it has made everything durable.
  struct CleanStop {
    std::optional<BrokerEpoch> broker_epoch;
  };

  // Creates it if need be. Refuses one that is in use, holds somebody else's files, or belongs to another node.
  static Result<DataDirectory> open(Disk& disk, const std::string& path, NodeId node);

  // Ties the directory to the cluster, or fails if it is tied to another: that one's logs must not be taken for strays.
  Status bind_to(Uuid cluster);

  // Reads the marker and durably removes it, so that a crash from here on is known for one.
  Result<std::optional<CleanStop>> take_clean_stop();
  Status mark_clean_stop(const CleanStop& stop);

 private:
  DataDirectory(Disk& disk, std::string path, NodeId node) : disk_{&disk}, path_{std::move(path)}, node_{node} {}

  Status check_contents();
  Status read_owner();

  Disk* disk_;
  std::string path_;
  NodeId node_;
  Uuid cluster_;
  std::unique_ptr<DirectoryLock> lock_;
};

}  // namespace klog::broker
