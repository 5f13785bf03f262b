#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/callback.h"
#include "group/happening.h"
#include "protocol/messages/describe_groups.h"
#include "protocol/messages/heartbeat.h"
#include "protocol/messages/join_group.h"
#include "protocol/messages/leave_group.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/sync_group.h"

namespace klog::group {

using protocol::consumer_protocol_type;

// A group under the classic protocol. All members join, one of them assigns, and all sync:
//
//   empty -> joining -> syncing -> stable, and from the last two back to joining; from joining also to empty.
//
// Only `stable` and `empty` are written to the log. A rebalance is soft state, which a new coordinator starts over.
class ClassicGroup {
 public:
  using JoinAnswer = Callback<Result<protocol::JoinGroupResponse>>;
  using SyncAnswer = Callback<Result<protocol::SyncGroupResponse>>;

  // Takes up from the stored snapshot, with a whole session for every member.
  void restore(Turn& turn);
  // Tells those who wait to look for the coordinator again.
  void abandon();

  void join(Turn& turn, const protocol::JoinGroupRequest& request, const Client& client, JoinAnswer answer);
  void sync(Turn& turn, const protocol::SyncGroupRequest& request, SyncAnswer answer);
  Status heartbeat(Turn& turn, const protocol::HeartbeatRequest& request);
  Status leave(Turn& turn, const protocol::LeaveGroupRequest::Member& leaver);
  Status admit_commit(Turn& turn, const protocol::OffsetCommitRequest& request, const Client& client);
  void tick(Turn& turn);

  bool is_empty() const { return phase_ == Phase::empty; }
  bool is_stable() const { return phase_ == Phase::stable; }
  // There is nothing to it that the log does not have.
  bool is_idle() const { return is_empty() && promised_ids_.empty() && !unsaved_; }
  const std::string& protocol_type() const { return protocol_type_; }
  std::string_view state_name() const;
  // Empty if that cannot be told, as for members that are not consumers.
  std::optional<Names> subscribed_topics() const;
  protocol::DescribeGroupsResponse::Group describe() const;

 private:
  enum class Phase : std::uint8_t { empty, joining, syncing, stable };

  struct Member {
    std::optional<std::string> instance_id;
    std::string client_id, client_host;
    Duration session_timeout{}, rebalance_timeout{};
    ByName<Bytes> protocols;
    std::vector<std::string> preference;  // The names of those, best first.
    Bytes assignment;
    Instant expires;  // Does not count while it waits for an answer.
    Instant since;    // When this coordinator first knew it.
    bool synced = true;
    JoinAnswer joining;
    SyncAnswer syncing;

    Bytes metadata_for(const std::optional<std::string>& protocol) const;
    // The most that it could add to the stored snapshot.
    std::int64_t largest_metadata() const;
  };

  // classic_membership.cpp
  Result<Member*> identify(const std::string& id, const std::optional<std::string>& instance_id);
  Result<Member*> identify(const std::string& id, const std::optional<std::string>& instance_id, Generation generation);
  Status check_join(const Turn& turn, const protocol::JoinGroupRequest& request) const;
  void admit(Turn& turn, const std::string& id, const protocol::JoinGroupRequest& request, const Client& client,
             JoinAnswer answer);
  void rejoin(Turn& turn, const protocol::JoinGroupRequest& request, const Client& client, JoinAnswer answer);
  void replace(Turn& turn, const std::string& id, const protocol::JoinGroupRequest& request, const Client& client,
               JoinAnswer answer);
  void update(Member& member, const protocol::JoinGroupRequest& request, const Client& client);
  void count_support(const Member& member, int change);
  void rename(const std::string& from, const std::string& to);
  void remove(const std::string& id);
  Deed deed_of(const std::string& id, std::string words) const;
  static void keep_alive(Turn& turn, Member& member);

  // classic_rebalance.cpp
  void await_join(Turn& turn, const std::string& id, JoinAnswer answer, std::string words);
  // Says whether it has begun one. Otherwise one is under way.
  bool rebalance(Turn& turn);
  Deed expel(Turn& turn, const std::string& id, std::string words);
  void finish_joining_if_due(Turn& turn);
  void begin_generation(Turn& turn);
  void become_empty(Turn& turn);
  void hand_out(Turn& turn, const std::vector<protocol::SyncGroupRequest::Assignment>& assignments);
  std::string elect_protocol() const;
  Duration rebalance_timeout() const;
  protocol::JoinGroupResponse join_response(const std::string& id) const;
  protocol::SyncGroupResponse sync_response(const Member& member) const;
  Status save(Turn& turn) const;

  Phase phase_ = Phase::empty;
  Generation generation_{};
  std::string protocol_type_;
  std::optional<std::string> protocol_;
  std::string leader_;
  ByName<Member> members_;
  ByName<std::string> instances_;        // The member id of each static member.
  ByName<int> support_;                  // How many members have each protocol.
  std::int64_t metadata_bytes_ = 0;      // The sum of each member's largest.
  ByName<Instant> promised_ids_;         // Sent with MEMBER_ID_REQUIRED, and good until then.
  std::size_t joined_ = 0;               // How many members wait for a JoinGroup answer.
  Instant phase_deadline_;               // For all to have joined, and then for all to have synced.
  std::optional<Instant> gather_until_;  // A new group waits for more members.
  bool unsaved_ = false;                 // It is empty, and the log does not say so yet.
};

}  // namespace klog::group
