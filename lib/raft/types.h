#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/ids.h"
#include "base/time.h"
#include "base/uuid.h"

namespace klog::raft {

enum class Term : std::int32_t {};   // Rises with every election. The first leader's is at least 1.
enum class Index : std::int64_t {};  // Of an entry in the log. The first is 1, so 0 stands before every entry.

}  // namespace klog::raft

template <>
inline constexpr bool klog::is_id<klog::raft::Term> = true;
template <>
inline constexpr bool klog::is_id<klog::raft::Index> = true;

namespace klog::raft {

constexpr Index operator+(Index base, std::int64_t count) { return Index{raw(base) + count}; }
constexpr Index operator-(Index base, std::int64_t count) { return Index{raw(base) - count}; }
constexpr std::int64_t operator-(Index last, Index first) { return raw(last) - raw(first); }

inline constexpr std::size_t max_entry_size = std::size_t{8} << 20;

// A voter or a learner. Only the leader knows how far the others are.
struct ReplicaState {
  NodeId node{};
  Uuid directory;
  std::optional<Index> last_index;  // On its disk.
  std::optional<Duration> since_heard;
  std::optional<Duration> since_caught_up;
};

// The quorum as one node sees it. Replicas are in the order of their node ids.
struct QuorumState {
  std::optional<NodeId> leader;
  Term term{};
  Index commit_index{};
  std::vector<ReplicaState> voters;
  std::vector<ReplicaState> learners;
};

}  // namespace klog::raft
