#include "client/admin.h"

#include <list>

#include "client/admin_steps.h"

namespace klog::client {

class Admin::Engine {
 public:
  Engine(Runtime runtime, Settings settings) : runtime_{runtime}, settings_{std::move(settings)} {}

  // Runs `step(operation, finish, arguments...)` as a new operation.
  template <class T>
  void start(Done<T> done, auto step, auto... arguments) {
    const auto shared = std::make_shared<Done<T>>(std::move(done));
    const auto conclude = [this, shared](Result<T> result) {
      sweep_.request();
      (*shared)(std::move(result));
    };
    Operation& operation = operations_.emplace_back(runtime_, settings_, brokers_,
                                                    [conclude](Error error) { conclude(fail(std::move(error))); });
    const steps::Finish<T> finish = [&operation, conclude](Result<T> result) {
      operation.end();
      conclude(std::move(result));
    };
    operation.run([=](Operation& same) { step(same, finish, arguments...); });
  }

 private:
  Runtime runtime_;
  Settings settings_;
  Brokers brokers_{runtime_, settings_};
  std::list<Operation> operations_;
  Deferred sweep_{runtime_.clock, [this] { operations_.remove_if([](const Operation& one) { return one.over(); }); }};
};

Admin::Admin(Runtime runtime, Settings settings) : engine_{std::make_unique<Engine>(runtime, std::move(settings))} {}
Admin::~Admin() = default;

void Admin::describe_cluster(Done<ClusterInfo> done) { engine_->start(std::move(done), steps::describe_cluster); }

void Admin::describe_quorum(Done<QuorumInfo> done) { engine_->start(std::move(done), steps::describe_quorum); }

void Admin::describe_log_dirs(LogSizes sizes, Done<LogDirsByBroker> done) {
  engine_->start(std::move(done), steps::describe_log_dirs, sizes);
}

void Admin::describe_tiers(std::optional<std::string> topic, Done<Tiers> done) {
  engine_->start(std::move(done), steps::describe_tiers, std::move(topic));
}

void Admin::list_topics(Done<std::vector<TopicInfo>> done) { engine_->start(std::move(done), steps::list_topics); }

void Admin::describe_topic(std::string name, Done<TopicInfo> done) {
  engine_->start(std::move(done), steps::describe_topic, std::move(name));
}

void Admin::list_offsets(std::vector<OffsetQuery> queries, Done<std::vector<std::optional<Offset>>> done) {
  engine_->start(std::move(done), steps::list_offsets, std::move(queries));
}

void Admin::describe_settings(SettingOwner owner, Done<std::vector<SettingInfo>> done) {
  engine_->start(std::move(done), steps::describe_settings, std::move(owner));
}

void Admin::alter_settings(SettingOwner owner, std::vector<SettingChange> changes, Done<void> done) {
  engine_->start(std::move(done), steps::alter_settings, std::move(owner), std::move(changes));
}

void Admin::list_groups(Done<std::vector<GroupListing>> done) { engine_->start(std::move(done), steps::list_groups); }

void Admin::describe_group(std::string group, Done<GroupInfo> done) {
  engine_->start(std::move(done), steps::describe_group, std::move(group));
}

void Admin::group_positions(std::string group, Done<GroupPositions> done) {
  engine_->start(std::move(done), steps::group_positions, std::move(group));
}

void Admin::set_group_positions(std::string group, GroupPositions positions, Done<void> done) {
  engine_->start(std::move(done), steps::set_group_positions, std::move(group), std::move(positions));
}

void Admin::delete_group_positions(std::string group, std::vector<TopicPartition> partitions, Done<void> done) {
  engine_->start(std::move(done), steps::delete_group_positions, std::move(group), std::move(partitions));
}

void Admin::delete_group(std::string group, Done<void> done) {
  engine_->start(std::move(done), steps::delete_group, std::move(group));
}

void Admin::list_transactions(Done<std::vector<TransactionInfo>> done) {
  engine_->start(std::move(done), steps::list_transactions);
}

void Admin::describe_transaction(std::string id, Done<TransactionInfo> done) {
  engine_->start(std::move(done), steps::describe_transaction, std::move(id));
}

void Admin::list_open_writes(Done<std::vector<OpenWrite>> done) {
  engine_->start(std::move(done), steps::list_open_writes);
}

void Admin::abort_open_write(OpenWrite write, Done<void> done) {
  engine_->start(std::move(done), steps::abort_open_write, std::move(write));
}

void Admin::check_topic(NewTopic topic, Done<void> done) {
  engine_->start(std::move(done), steps::check_topic, std::move(topic));
}

void Admin::check_growth(std::string name, std::int32_t partitions, Done<void> done) {
  engine_->start(std::move(done), steps::check_growth, std::move(name), partitions);
}

void Admin::check_settings(SettingOwner owner, std::vector<SettingChange> changes, Done<void> done) {
  engine_->start(std::move(done), steps::check_settings, std::move(owner), std::move(changes));
}

void Admin::create_topic(NewTopic topic, Done<TopicInfo> done) {
  engine_->start(std::move(done), steps::create_topic, std::move(topic));
}

void Admin::grow_topic(std::string name, std::int32_t partitions, Done<TopicInfo> done) {
  engine_->start(std::move(done), steps::grow_topic, std::move(name), partitions);
}

void Admin::delete_topic(std::string name, Done<void> done) {
  engine_->start(std::move(done), steps::delete_topic, std::move(name));
}

void Admin::delete_records(std::string topic, PartitionOffsets before, Done<PartitionOffsets> done) {
  engine_->start(std::move(done), steps::delete_records, std::move(topic), std::move(before));
}

void Admin::compact_topic(std::string topic, Done<PartitionOffsets> done) {
  engine_->start(std::move(done), steps::compact_topic, std::move(topic));
}

void Admin::elect_leaders(Election kind, std::optional<std::vector<TopicPartition>> partitions,
                          Done<std::vector<ElectionOutcome>> done) {
  engine_->start(std::move(done), steps::elect_leaders, kind, std::move(partitions));
}

void Admin::list_acls(protocol::AclFilter filter, Done<std::vector<protocol::Acl>> done) {
  engine_->start(std::move(done), steps::list_acls, std::move(filter));
}

void Admin::create_acls(std::vector<protocol::Acl> acls, Done<void> done) {
  engine_->start(std::move(done), steps::create_acls, std::move(acls));
}

void Admin::delete_acls(std::vector<protocol::AclFilter> filters, Done<std::vector<protocol::Acl>> done) {
  engine_->start(std::move(done), steps::delete_acls, std::move(filters));
}

void Admin::list_users(Done<UserInfos> done) { engine_->start(std::move(done), steps::list_users); }

void Admin::set_credential(std::string user, security::SaltedPassword password, Done<void> done) {
  engine_->start(std::move(done), steps::set_credential, std::move(user), std::move(password));
}

void Admin::remove_credential(std::string user, protocol::ScramMechanism mechanism, Done<void> done) {
  engine_->start(std::move(done), steps::remove_credential, std::move(user), mechanism);
}

void Admin::list_moves(Done<Moves> done) { engine_->start(std::move(done), steps::list_moves); }

void Admin::move_replicas(MoveTargets targets, Done<void> done) {
  engine_->start(std::move(done), steps::move_replicas, std::move(targets));
}

void Admin::unregister_broker(NodeId id, Done<void> done) {
  engine_->start(std::move(done), steps::unregister_broker, id);
}

void Admin::add_voter(QuorumInfo::Member node, Address address, Done<void> done) {
  engine_->start(std::move(done), steps::add_voter, node, std::move(address));
}

void Admin::remove_voter(QuorumInfo::Member node, Done<void> done) {
  engine_->start(std::move(done), steps::remove_voter, node);
}

}  // namespace klog::client
