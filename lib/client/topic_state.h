#pragma once

#include <set>

#include "client/descriptions.h"
#include "protocol/messages/metadata.h"

namespace klog::client {

// Partitions that the answer skips get no leader, so that a partition's id is its place in the list.
TopicInfo topic_info_of(const protocol::MetadataResponse::Topic& answer);

// The best knowledge of one topic, from the answers of brokers of which any may be behind.
class TopicState {
 public:
  explicit TopicState(std::string name) : info_{.name = std::move(name)} {}

  // Takes what is news, and adds the nodes that thereby lose a leadership to `deposed`. Says whether there was any.
  bool merge(const protocol::MetadataResponse::Topic& answer, std::set<NodeId>& deposed);

  // It has no partitions until a broker has described it. They stay when a later one does not know the topic.
  const TopicInfo& info() const { return info_; }
  bool known() const { return !info_.partitions.empty(); }
  const PartitionInfo* partition(PartitionId id) const;
  // Rises when the name turns out to belong to a new topic.
  int generation() const { return generation_; }

  // Of the latest answer.
  ErrorCode error() const { return error_; }
  bool denied() const { return denials_ > 0; }
  // Whether so many answers in a row denied it that lag is no longer the likely reason.
  bool missing() const { return denials_ >= 3; }

 private:
  TopicInfo info_;
  int generation_ = 0;
  ErrorCode error_ = ErrorCode::none;
  int denials_ = 0;
  TopicId rumoured_id_;
};

}  // namespace klog::client
