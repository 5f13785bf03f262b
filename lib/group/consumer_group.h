#pragma once

#include <optional>
#include <string>

#include "group/happening.h"
#include "group/topic_search.h"
#include "protocol/messages/consumer_group_describe.h"
#include "protocol/messages/consumer_group_heartbeat.h"
#include "protocol/messages/offset_commit.h"

namespace klog::group {

// A group under KIP-848. A change raises the group's epoch; the coordinator computes a target for each member; and each
// member, at its own heartbeats, first gives up what is not in its target and then gets what others have given up.
//
// All of that is in the log, and so in the turn's Stored. This class holds only deadlines and what can be found again.
class ConsumerGroup {
 public:
  using Request = protocol::ConsumerGroupHeartbeatRequest;
  using Response = protocol::ConsumerGroupHeartbeatResponse;

  static constexpr Generation joining_epoch{0};  // A member leaves with -1.
  static constexpr Generation away_epoch{-2};    // Of a static member that means to come back.

  // What can be said against a request without knowing its group.
  static Status check(const Request& request, const Client& client, const config::GroupConfig& config);

  // Gives every stored member a whole session.
  void restore(Turn& turn);
  Result<Response> heartbeat(Turn& turn, const Request& request, const Client& client);
  // For an operator, who may name a static member by its instance alone.
  Status evict(Turn& turn, const std::string& id, const std::optional<std::string>& instance_id);
  void tick(Turn& turn);

  static Status admit_commit(const Turn& turn, const protocol::OffsetCommitRequest& request, const Client& client);
  static Status admit_fetch(const Turn& turn, const std::optional<std::string>& member, Generation epoch);

  static std::string_view state_name(const Stored& stored);
  // Empty while a pattern has yet to be matched.
  std::optional<Names> subscribed_topics(const Stored& stored) const;
  static protocol::ConsumerGroupDescribeResponse::Group describe(const Turn& turn);

 private:
  struct Deadlines {
    Instant since;  // When this coordinator first knew the member.
    Instant session;
    std::optional<Instant> revocation;
  };

  // consumer_membership.cpp
  Result<std::string> enter(Turn& turn, const Request& request, const Client& client);
  Status replace(Turn& turn, const std::string& old_id, const std::string& id);
  Status update_profile(Turn& turn, const std::string& id, const Request& request, const Client& client);
  Result<Response> leave(Turn& turn, const Request& request);
  Status remove(Turn& turn, const std::string& id, EventType departure, std::string words);
  Deadlines& deadlines_of(const Turn& turn, const std::string& id);
  void keep_alive(Turn& turn, const std::string& id);

  // consumer_rebalance.cpp
  void search_topics(Turn& turn);
  void note_viewer(const Turn& turn, const std::string& id, const std::optional<Viewer>& viewer);
  bool awaits_viewers(const Turn& turn) const;
  Status update_targets(Turn& turn);
  Names topics_of(const MemberProfile& profile) const;
  static Status reconcile(Turn& turn, const std::string& id, const std::optional<Partitions>& owned);

  ByName<Deadlines> deadlines_;
  // Of the members with a pattern that this coordinator has heard. The log does not say who they are, so another is
  // taken to see everything until its first heartbeat.
  ByName<std::optional<Viewer>> viewers_;
  ByName<TopicSearch> searches_;  // By pattern.
  bool profiles_changed_ = true;  // `searches_` may not fit them.
  // The version of the topics for which the stored hash is known to be right.
  std::optional<std::uint64_t> hashed_version_;
};

// The assignor that most members ask for, or else the broker's first.
std::string elect_assignor(const Stored& stored, const config::GroupConfig& config);

}  // namespace klog::group
