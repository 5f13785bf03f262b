#pragma once

#include "tiered/archiver.h"
#include "tiered/sweeper.h"
#include "tiered/time_search.h"

namespace klog::tiered {

// A broker's tiered storage. Consumers read a log through it, and cannot tell where a record was kept.
// Threads: the loop only.
class Tiering {
 public:
  using Leader = std::shared_ptr<replication::Partition>;

  // `on_return`: a partition can take up its role. Answer as for a change of its metadata.
  Tiering(const Parts& parts, std::function<void(const metadata::Changes&)> on_return);
  ~Tiering();

  // After Replicas::apply().
  void follow(const metadata::Changes& changes);
  std::vector<Archiver::Standing> survey() const { return archiver_.survey(); }

  // These are those of log::Log, from its start offset on. They may also fail with `store_unavailable`.
  Result<log::Read> read(replication::Partition& leader, log::ReadRequest request, Callback<> on_ready);
  void find_by_time(const Leader& leader, Timestamp time, Callback<TimeSearch::Found> done);
  void find_largest_timestamp(const Leader& leader, Callback<TimeSearch::Found> done);

 private:
  RemoteLog remote_part(const replication::Partition& leader) const;
  Callback<TimeSearch::Found> then_search_tier(const Leader& leader, TimeSearch::Query query,
                                               Callback<TimeSearch::Found> done);

  Parts parts_;
  Downloads downloads_;
  Sweeper sweeper_;
  Archiver archiver_;
  Lifetime lifetime_;
};

// For a broker without remote.storage.url: every call fails, and says so.
std::shared_ptr<ObjectStore> absent_store();

}  // namespace klog::tiered
