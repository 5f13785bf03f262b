#pragma once

#include <set>

#include "controller/control_plane.h"
#include "tiered/object_store.h"
#include "tiered/setback.h"

namespace klog::tiered {

// Whether no tier names the object, or the unfinished upload, and none ever will. An image that lags says so later,
// but never wrongly, so any broker may sweep at any time.
bool is_litter(const metadata::Image& image, const ObjectStore::Entry& entry);

// Deletes litter: segments that were trimmed, those of deleted topics, and what failed uploads have left. It is the
// only part that deletes. The live broker with the lowest id looks wherever metadata says that there may be some, and
// through the whole store when it takes over and at every interval. A cluster that never tiered a topic is left alone.
// Threads: the loop only.
class Sweeper {
 public:
  Sweeper(Runtime runtime, const config::BrokerConfig& config, controller::ControlPlane& control,
          std::shared_ptr<ObjectStore> store);

  void follow(const metadata::Changes& changes);
  // For a broker whose upload has ended too late, when the one on duty may have been there already.
  void visit(metadata::PartitionKey key);

 private:
  void visit_everything();
  void visit_prefix(std::string prefix);
  void start_next();
  void list(const std::string& cursor);
  void remove(ObjectStore::Page page);
  void finish(const Status& outcome);

  Runtime runtime_;
  const config::BrokerConfig& config_;
  controller::ControlPlane& control_;
  std::shared_ptr<ObjectStore> store_;
  std::set<std::string> wanted_;  // Prefixes, which take turns.
  std::string last_;
  bool running_ = false;
  Status outcome_;  // So far.
  Timer round_;     // Pending while this broker is on duty.
  Setback setback_;
  Lifetime lifetime_;
};

}  // namespace klog::tiered
