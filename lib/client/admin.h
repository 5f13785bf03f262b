#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/descriptions.h"
#include "client/group_descriptions.h"
#include "client/offsets.h"
#include "client/setting_changes.h"
#include "client/settings.h"
#include "client/transaction_descriptions.h"
#include "protocol/acl.h"
#include "runtime/runtime.h"

namespace klog::client {

struct NewTopic {
  std::string name;
  std::optional<std::int32_t> partitions;  // The broker's defaults, unless given.
  std::optional<std::int16_t> replicas;
  std::vector<std::pair<std::string, std::string>> configs;
  std::vector<std::vector<NodeId>> placement;  // In place of both counts: the replicas of each partition.
};

enum class Election : std::int8_t { preferred = 0, unclean = 1 };

struct ElectionOutcome {
  TopicPartition partition;
  std::optional<Error> error;  // `election_not_needed` where the right replica led already.
};

enum class LogSizes : std::uint8_t { omit, include };

using PartitionOffsets = std::map<PartitionId, Offset>;

// Asks about a cluster and changes it. Each call retries passing faults until `timeout`, and calls may overlap.
// Threads: the loop only. `done` never runs inside the call, and must not destroy the client; destruction cancels it.
class Admin {
 public:
  template <class T>
  using Done = Callback<Result<T>>;

  Admin(Runtime runtime, Settings settings);
  ~Admin();

  void describe_cluster(Done<ClusterInfo> done);
  void describe_quorum(Done<QuorumInfo> done);
  // Asks each live broker once. One that fails or stays silent has an error of its own.
  void describe_log_dirs(LogSizes sizes, Done<LogDirsByBroker> done);
  // Of one topic or all. It leaves out the partitions of a broker that does not answer, and only klog does.
  void describe_tiers(std::optional<std::string> topic, Done<Tiers> done);
  // All of them, internal ones too, by name.
  void list_topics(Done<std::vector<TopicInfo>> done);
  // Never creates it: a missing topic is `unknown_topic_or_partition`.
  void describe_topic(std::string name, Done<TopicInfo> done);
  // An offset for each query, in order; nothing where no record is as new as the time asked for.
  // It waits for partitions that have no leader.
  void list_offsets(std::vector<OffsetQuery> queries, Done<std::vector<std::optional<Offset>>> done);

  // By name. For AllBrokers, only what was set for them while they ran.
  void describe_settings(SettingOwner owner, Done<std::vector<SettingInfo>> done);
  // Makes all the changes or none.
  void alter_settings(SettingOwner owner, std::vector<SettingChange> changes, Done<void> done);

  // By name.
  void list_groups(Done<std::vector<GroupListing>> done);
  // Of either protocol. A missing one is `group_id_not_found`.
  void describe_group(std::string group, Done<GroupInfo> done);
  // All that the group has committed, which is nothing if it does not exist.
  void group_positions(std::string group, Done<GroupPositions> done);
  // Commits for a group without members, and creates it if need be.
  void set_group_positions(std::string group, GroupPositions positions, Done<void> done);
  void delete_group_positions(std::string group, std::vector<TopicPartition> partitions, Done<void> done);
  void delete_group(std::string group, Done<void> done);

  // By id.
  void list_transactions(Done<std::vector<TransactionInfo>> done);
  // A missing one is `transactional_id_not_found`.
  void describe_transaction(std::string id, Done<TransactionInfo> done);
  // On all partitions that have a leader, those of internal topics too.
  void list_open_writes(Done<std::vector<OpenWrite>> done);
  // Writes an abort marker behind the coordinator's back, which tears a transaction that does not hang.
  void abort_open_write(OpenWrite write, Done<void> done);

  // These change nothing, and fail where create_topic(), grow_topic() and alter_settings() would.
  void check_topic(NewTopic topic, Done<void> done);
  void check_growth(std::string name, std::int32_t partitions, Done<void> done);
  void check_settings(SettingOwner owner, std::vector<SettingChange> changes, Done<void> done);

  // These two finish when the new partitions have leaders that serve.
  void create_topic(NewTopic topic, Done<TopicInfo> done);
  void grow_topic(std::string name, std::int32_t partitions, Done<TopicInfo> done);
  void delete_topic(std::string name, Done<void> done);
  // Deletes the records before these offsets. Gives where each partition now starts on its live replicas.
  void delete_records(std::string topic, PartitionOffsets before, Done<PartitionOffsets> done);
  // Only klog serves it. Gives the offset below which each partition is now compacted on its live replicas.
  void compact_topic(std::string topic, Done<PartitionOffsets> done);
  // Without a list, for every partition that needs it.
  void elect_leaders(Election kind, std::optional<std::vector<TopicPartition>> partitions,
                     Done<std::vector<ElectionOutcome>> done);

  // In order.
  void list_acls(protocol::AclFilter filter, Done<std::vector<protocol::Acl>> done);
  void create_acls(std::vector<protocol::Acl> acls, Done<void> done);
  // Gives those that were deleted.
  void delete_acls(std::vector<protocol::AclFilter> filters, Done<std::vector<protocol::Acl>> done);
  void list_users(Done<UserInfos> done);
  void set_credential(std::string user, security::SaltedPassword password, Done<void> done);
  void remove_credential(std::string user, protocol::ScramMechanism mechanism, Done<void> done);

  void list_moves(Done<Moves> done);
  // It only starts or cancels them. After a failure, the others may have been.
  void move_replicas(MoveTargets targets, Done<void> done);
  void unregister_broker(NodeId id, Done<void> done);
  void add_voter(QuorumInfo::Member node, Address address, Done<void> done);
  void remove_voter(QuorumInfo::Member node, Done<void> done);

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace klog::client
