// A segment's way to the store and back. All of it blocks, and belongs on a worker.
#pragma once

#include <span>

#include "tiered/layout.h"
#include "tiered/object_store.h"

namespace klog::tiered {

// Checks every batch on the way, so `corrupt_message` means that the local file is damaged. It ends early, with
// `cancelled`, once `wanted` has expired. A failure may leave objects behind.
Result<metadata::RemoteSegment> upload_segment(ObjectStore& store, const SegmentName& name, log::Export source,
                                               const std::weak_ptr<const void>& wanted);

Result<RemoteIndex> download_index(ObjectStore& store, const SegmentName& name, const metadata::RemoteSegment& segment);
// Neighbouring chunks in one request. Each is checked, and fails by itself.
std::vector<Result<Bytes>> download_chunks(ObjectStore& store, const SegmentName& name, std::span<const Chunk> chunks);

}  // namespace klog::tiered
