#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/machine.h"
#include "group/classic_group.h"
#include "group/consumer_group.h"
#include "group/offsets.h"
#include "protocol/messages/list_groups.h"
#include "runtime/runtime.h"

namespace klog::group {

// What all shards of a broker share. It outlives them.
struct Surroundings {
  Runtime runtime;
  const config::GroupConfig& config;
  std::function<const metadata::Image&()> image;
  std::uint64_t topics_version = 0;
  std::function<Status()> check_room = [] { return Status{}; };  // For one more group.
};

// The groups of one partition of __consumer_offsets. It gives each request to the protocol that its group speaks, and
// keeps one timer for all their deadlines. What it answers may not be committed yet: see Journal::when_committed().
// Threads: the loop only.
class Shard final : public coordinator::Machine {
 public:
  Shard(const Surroundings& surroundings, coordinator::Journal& journal)
      : surroundings_{surroundings}, journal_{journal}, timer_{surroundings.runtime.clock} {}
  ~Shard() override;

  Status replay(record::BatchView batch, const record::Record& record) override;
  void activate() override;
  std::size_t count() const override { return groups_.size(); }
  coordinator::Journal& journal() const { return journal_; }

  void join(const protocol::JoinGroupRequest& request, const Client& client, ClassicGroup::JoinAnswer answer);
  void sync(const protocol::SyncGroupRequest& request, ClassicGroup::SyncAnswer answer);
  Status heartbeat(const protocol::HeartbeatRequest& request);
  Status leave(const std::string& id, const protocol::LeaveGroupRequest::Member& leaver);
  Result<ConsumerGroup::Response> heartbeat(const ConsumerGroup::Request& request, const Client& client);

  Result<protocol::OffsetCommitResponse> commit(const protocol::OffsetCommitRequest& request, const Client& client);
  // With `require_stable` no offset is given that a transaction, or a later coordinator, may have replaced.
  Result<FetchedOffsets> fetch(const protocol::OffsetFetchRequest::Group& request, const Client& client,
                               bool require_stable = false);
  Result<protocol::OffsetDeleteResponse> delete_offsets(const protocol::OffsetDeleteRequest& request);

  std::vector<protocol::ListGroupsResponse::Group> list() const;
  // These fail with `group_id_not_found`, also for a group of the other protocol.
  Result<protocol::DescribeGroupsResponse::Group> describe_classic(const std::string& id);
  Result<protocol::ConsumerGroupDescribeResponse::Group> describe_consumer(const std::string& id);
  Status delete_group(const std::string& id);

  // Removes offsets that have had their time, and then the empty groups that have none.
  void expire();
  void forget_deleted_topics();

  // Null if there is no such group.
  const Stored* stored(std::string_view id) const;

 private:
  struct Group {
    Stored stored;
    // The one for the protocol that it does not speak is as new.
    ClassicGroup classic;
    ConsumerGroup consumer;
    std::optional<Instant> wake;

    bool exists() const { return !stored.empty() || !classic.is_idle(); }
    bool is_classic() const { return !stored.epoch; }
    bool has_members() const { return !classic.is_empty() || !stored.profiles.empty(); }
    std::optional<Names> subscribed_topics() const {
      return is_classic() ? classic.subscribed_topics() : consumer.subscribed_topics(stored);
    }
  };
  class Visit;

  Status check_room(std::string_view id) const { return groups_.contains(id) ? Status{} : surroundings_.check_room(); }
  std::vector<std::string> group_ids() const;
  void end_transaction(ProducerId producer, bool commit);
  void ring();
  void set_timer();
  static Status erase_membership(Group& group, const Turn& turn);
  static Status expire(Group& group, const Turn& turn);

  const Surroundings& surroundings_;
  coordinator::Journal& journal_;
  bool active_ = false;
  ByName<Group> groups_;
  std::map<ProducerId, Names> groups_in_transactions_;
  std::set<std::pair<Instant, std::string_view>> agenda_;  // Each group's `wake`.
  Timer timer_;
};

}  // namespace klog::group
