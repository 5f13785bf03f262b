// Producer, Consumer and Admin for ordinary threads. Their headers say what each call means.
// Every call that waits can be ended by LoopThread::interrupt(), and then fails with `cancelled`.
// Threads: one caller at a time for each client, and never the loop thread.
#pragma once

#include "client/admin.h"
#include "client/consumer.h"
#include "client/loop_thread.h"
#include "client/transactional_producer.h"

namespace klog::client {

class BlockingProducer {
 public:
  // `on_delivery` runs on the loop thread, so it must be quick. It is not called after destruction.
  BlockingProducer(LoopThread& thread, Settings settings, Callback<const Delivery&> on_delivery);
  ~BlockingProducer();

  // Waits while the buffer is full; an interrupted call takes none of its records. Nothing is held back for a later
  // call, and a few hundred records a call cost less than one at a time.
  Status send(std::string_view topic, std::span<const OutgoingRecord> records);
  Status send(std::string_view topic, const OutgoingRecord& record) { return send(topic, {&record, 1}); }
  // Returns when every record has been reported, whether written or failed.
  Status flush();
  Result<std::size_t> count_partitions(std::string topic);

  // For a producer with `Settings::transactional_id`, as TransactionalProducer describes them.
  Status init_transactions();
  Status begin();
  Status send_offsets(GroupIdentity member, Positions positions);
  Status commit();
  Status abort();
  TransactionState transaction_state() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class BlockingConsumer {
 public:
  BlockingConsumer(LoopThread& thread, Settings settings);
  ~BlockingConsumer();

  void assign(std::vector<Assignment> assignments);
  // Nothing if `limit` passes first, or the consumer has finished. When interrupted it fails even with records at hand.
  Result<std::optional<Fetched>> poll(Duration limit = forever);
  std::vector<Error> obstacles() const;
  bool finished() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class BlockingAdmin {
 public:
  BlockingAdmin(LoopThread& thread, Settings settings);
  ~BlockingAdmin();

  Result<ClusterInfo> describe_cluster();
  Result<QuorumInfo> describe_quorum();
  Result<LogDirsByBroker> describe_log_dirs(LogSizes sizes);
  Result<Tiers> describe_tiers(std::optional<std::string> topic);
  Result<std::vector<TopicInfo>> list_topics();
  Result<TopicInfo> describe_topic(std::string name);
  Result<std::vector<std::optional<Offset>>> list_offsets(std::vector<OffsetQuery> queries);
  Result<std::vector<SettingInfo>> describe_settings(SettingOwner owner);
  Status alter_settings(SettingOwner owner, std::vector<SettingChange> changes);
  Result<std::vector<GroupListing>> list_groups();
  Result<GroupInfo> describe_group(std::string group);
  Result<GroupPositions> group_positions(std::string group);
  Status set_group_positions(std::string group, GroupPositions positions);
  Status delete_group_positions(std::string group, std::vector<TopicPartition> partitions);
  Status delete_group(std::string group);
  Result<std::vector<TransactionInfo>> list_transactions();
  Result<TransactionInfo> describe_transaction(std::string id);
  Result<std::vector<OpenWrite>> list_open_writes();
  Status abort_open_write(OpenWrite write);
  Status check_topic(NewTopic topic);
  Status check_growth(std::string name, std::int32_t partitions);
  Status check_settings(SettingOwner owner, std::vector<SettingChange> changes);
  Result<TopicInfo> create_topic(NewTopic topic);
  Result<TopicInfo> grow_topic(std::string name, std::int32_t partitions);
  Status delete_topic(std::string name);
  Result<PartitionOffsets> delete_records(std::string topic, PartitionOffsets before);
  Result<PartitionOffsets> compact_topic(std::string topic);
  Result<std::vector<ElectionOutcome>> elect_leaders(Election kind,
                                                     std::optional<std::vector<TopicPartition>> partitions);
  Result<std::vector<protocol::Acl>> list_acls(protocol::AclFilter filter);
  Status create_acls(std::vector<protocol::Acl> acls);
  Result<std::vector<protocol::Acl>> delete_acls(std::vector<protocol::AclFilter> filters);
  Result<UserInfos> list_users();
  Status set_credential(std::string user, security::SaltedPassword password);
  Status remove_credential(std::string user, protocol::ScramMechanism mechanism);
  Result<Moves> list_moves();
  Status move_replicas(MoveTargets targets);
  Status unregister_broker(NodeId id);
  Status add_voter(QuorumInfo::Member node, Address address);
  Status remove_voter(QuorumInfo::Member node);

 private:
  LoopThread& thread_;
  std::unique_ptr<Admin> admin_;
};

}  // namespace klog::client
