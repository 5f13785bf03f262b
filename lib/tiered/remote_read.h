#pragma once

#include "log/types.h"
#include "tiered/downloads.h"

namespace klog::tiered {

// The part of a log that has left the disk. It lasts only until the loop's next event.
struct RemoteLog {
  SegmentName name_of(const metadata::RemoteSegment& segment) const { return SegmentName::of(cluster, key, segment); }

  Uuid cluster;
  metadata::PartitionKey key;
  const metadata::Tier& tier;
  Offset end{};  // Where the disk takes over.
};

// As log::Log::read(), from an offset that the tier holds. It also reads ahead of a consumer that reads on.
Result<log::Read> read_remote(Downloads& downloads, const RemoteLog& log, const log::ReadRequest& request,
                              Callback<> on_ready);

}  // namespace klog::tiered
