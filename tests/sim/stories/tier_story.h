#pragma once

#include "protocol/messages/list_offsets.h"
#include "sim/stories/story.h"

namespace klog::sim {

// A Story on a tiered topic, whose segments hold about a dozen records and leave the disk once they are uploaded.
class TierStory : public Story {
 public:
  explicit TierStory(config::Properties more = {});

  // Each value is its offset, unless other records came before.
  void fill(int count);
  // Until all closed segments are uploaded, and every live replica has dropped all that it may.
  void await_tiering();
  const metadata::Tier& tier() { return cluster.tiers().tier(partition().key()); }
  // The name of one of its segments in the store.
  std::string object(std::size_t segment, std::string_view suffix = ".log");
  FaultyStore& store() { return cluster.store(); }

  // By the real consumer, to the end.
  Records read_from(Offset start, bool read_committed = true);
  static Records numbers(int from, int end);
  protocol::ListOffsetsResponse::Partition list_offset(Timestamp wanted);
  Status alter(std::vector<client::SettingChange> changes);
  void trim(Offset before);
};

}  // namespace klog::sim
