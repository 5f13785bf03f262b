// A group's committed offsets. Whether the sender may touch them is its protocol's business, and is settled before.
#pragma once

#include <optional>
#include <vector>

#include "group/turn.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_delete.h"
#include "protocol/messages/offset_fetch.h"

namespace klog::group {

using WantedOffsets = std::optional<std::vector<protocol::OffsetFetchRequest::Topic>>;  // Null is all.
using FetchedOffsets = std::vector<protocol::OffsetFetchResponse::Topic>;

Result<protocol::OffsetCommitResponse> commit_offsets(const Turn& turn, const protocol::OffsetCommitRequest& request,
                                                      const Client& client);
FetchedOffsets fetch_offsets(const Turn& turn, const WantedOffsets& wanted, const Client& client);
// Puts `unstable_offset_commit` in the place of each offset that an open transaction may yet replace.
void withhold_unstable(const Turn& turn, FetchedOffsets& topics, const Client& client);
// Spares the topics that are `subscribed`, and all if those are not known.
Result<protocol::OffsetDeleteResponse> delete_offsets(const Turn& turn, const protocol::OffsetDeleteRequest& request,
                                                      const std::optional<Names>& subscribed);

// These may write several batches, so after a failure some of the offsets may be gone.

Status erase_all_offsets(const Turn& turn);
Status erase_offsets_of_deleted_topics(const Turn& turn);
// An offset's retention runs from its commit or from `idle_since`, whichever is later.
Status erase_expired_offsets(const Turn& turn, const Names& subscribed, Timestamp idle_since);

}  // namespace klog::group
