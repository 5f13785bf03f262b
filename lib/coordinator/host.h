#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "coordinator/tenure.h"
#include "metadata/image.h"
#include "replication/replicas.h"

namespace klog::coordinator {

// Keeps a machine for each partition of one internal topic that this broker leads.
// Threads: the loop only.
class Host {
 public:
  // What these refer to outlives it.
  struct Parts {
    Runtime runtime;
    const controller::ControlPlane& control;
    replication::Replicas& replicas;
    std::string_view topic;
    const Duration& commit_timeout;
    MachineFactory make_machine;
  };

  explicit Host(Parts parts) : parts_{std::move(parts)}, patience_{parts_.runtime.clock} {}

  // Call it right after the replicas have taken their roles. Loads and unloads then happen in the order of leadership.
  void follow(const metadata::Changes& changes);

  // Calls `use` with the machine that holds `key`, at once if it can. Where a moment's wait may spare the client a
  // back-off, it waits. Fails with `not_coordinator` or `coordinator_load_in_progress`.
  void with_machine(std::string_view key, Callback<Result<Machine*>> use);
  // The same without the wait.
  Result<Machine*> find(std::string_view key) const;
  // Those that are loaded, as the type that `make_machine` makes.
  template <class Made = Machine>
  std::vector<Made*> machines() const {
    std::vector<Made*> loaded;
    for (const auto& [index, tenure] : tenures_) {
      if (tenure.machine() != nullptr) loaded.push_back(static_cast<Made*>(tenure.machine()));
    }
    return loaded;
  }
  // Whether its machines may take one more key between them, where `setting` allows `limit`. If not, that is logged now
  // and then, since most responses have no room for words. Fails with `policy_violation`.
  Status check_room(std::int32_t limit, std::string_view setting);
  bool is_loading() const { return machines().size() < tenures_.size(); }
  bool is_idle() const { return tenures_.empty(); }

 private:
  struct Parked {
    std::string key;
    Instant deadline;
    Callback<Result<Machine*>> use;
  };

  const metadata::Topic* topic() const { return parts_.control.image().topic(parts_.topic); }
  bool is_worth_a_wait(const Result<Machine*>& found) const;
  void take_up(metadata::PartitionKey key);
  void retry_parked();

  Parts parts_;
  std::map<PartitionId, Tenure> tenures_;
  std::deque<Parked> parked_;
  Timer patience_;
  Instant next_complaint_;
};

}  // namespace klog::coordinator
