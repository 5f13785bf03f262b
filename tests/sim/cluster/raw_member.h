#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/cluster/cluster.h"

namespace klog::sim {

// What the members of one KIP-848 group were told, and whether that can all be true.
class GroupLedger {
 public:
  static constexpr std::string_view group = "modern";

  Status note_assigned(Generation epoch, PartitionId partition, const std::string& member);

  // Each commit has an offset of its own, which this gives.
  Offset begin_commit(PartitionId partition);
  void note_acknowledged(Offset offset);
  // The latest acknowledged commit of each partition. A fetch that is sent now must not see anything older.
  const std::map<PartitionId, Offset>& floors() const { return floors_; }
  Status check_fetched(PartitionId partition, Offset fetched, const std::map<PartitionId, Offset>& floors) const;

 private:
  struct Commit {
    PartitionId partition;
    // The first commit that was begun after this one was acknowledged. Without that it may land at any time.
    std::optional<Offset> precedes;
  };

  std::map<std::pair<Generation, PartitionId>, std::string> owners_;
  std::vector<Commit> commits_;  // By offset.
  std::map<PartitionId, Offset> floors_;
};

// A member of that group, in raw requests, since klog's client speaks only the classic protocol. It heartbeats, fetches
// offsets and commits in turn, and now and then leaves or starts again under a new id.
class RawMember {
 public:
  RawMember(SimCluster& cluster, GroupLedger& ledger, const std::string& name);

  // It stays in the group from now on.
  void calm_down() { restless_ = false; }
  const std::vector<PartitionId>& owned() const { return owned_; }
  // How often it has checked the offsets and committed.
  std::int64_t rounds() const { return rounds_; }

 private:
  void connect(const Address& address, bool is_coordinator);
  void start_over();
  template <class Request>
  void call(const Request& request, Callback<const typename Request::Response&> done);
  void become_new();
  void heartbeat();
  void fetch();
  void commit(const Status& verdict);

  SimCluster& cluster_;
  GroupLedger& ledger_;
  Runtime runtime_;
  std::string id_;
  Generation epoch_{};
  std::vector<PartitionId> owned_;
  bool restless_ = true;
  std::int64_t rounds_ = 0;
  std::unique_ptr<Connection> connection_;
  Callback<const Bytes&> on_answer_;
  Timer timer_;
  Lifetime attempt_;
};

}  // namespace klog::sim
