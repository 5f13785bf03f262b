#include "client/blocking.h"

namespace klog::client {
namespace {

// The arguments are copies, as an interrupted caller is gone before the loop gets to them.
template <class T>
Result<T> await_admin(LoopThread& thread, Admin& admin, auto method, auto... arguments) {
  return thread.call<T>([&admin, method, ... arguments = std::move(arguments)](Admin::Done<T> done) mutable {
    (admin.*method)(std::move(arguments)..., std::move(done));
  });
}

}  // namespace

BlockingAdmin::BlockingAdmin(LoopThread& thread, Settings settings) : thread_{thread} {
  thread_.run([&] { admin_ = std::make_unique<Admin>(thread_.runtime(), std::move(settings)); });
}

BlockingAdmin::~BlockingAdmin() {
  thread_.run([this] { admin_.reset(); });
}

Result<ClusterInfo> BlockingAdmin::describe_cluster() {
  return await_admin<ClusterInfo>(thread_, *admin_, &Admin::describe_cluster);
}

Result<QuorumInfo> BlockingAdmin::describe_quorum() {
  return await_admin<QuorumInfo>(thread_, *admin_, &Admin::describe_quorum);
}

Result<LogDirsByBroker> BlockingAdmin::describe_log_dirs(LogSizes sizes) {
  return await_admin<LogDirsByBroker>(thread_, *admin_, &Admin::describe_log_dirs, sizes);
}

Result<Tiers> BlockingAdmin::describe_tiers(std::optional<std::string> topic) {
  return await_admin<Tiers>(thread_, *admin_, &Admin::describe_tiers, std::move(topic));
}

Result<std::vector<TopicInfo>> BlockingAdmin::list_topics() {
  return await_admin<std::vector<TopicInfo>>(thread_, *admin_, &Admin::list_topics);
}

Result<TopicInfo> BlockingAdmin::describe_topic(std::string name) {
  return await_admin<TopicInfo>(thread_, *admin_, &Admin::describe_topic, std::move(name));
}

Result<std::vector<std::optional<Offset>>> BlockingAdmin::list_offsets(std::vector<OffsetQuery> queries) {
  return await_admin<std::vector<std::optional<Offset>>>(thread_, *admin_, &Admin::list_offsets, std::move(queries));
}

Result<std::vector<SettingInfo>> BlockingAdmin::describe_settings(SettingOwner owner) {
  return await_admin<std::vector<SettingInfo>>(thread_, *admin_, &Admin::describe_settings, std::move(owner));
}

Status BlockingAdmin::alter_settings(SettingOwner owner, std::vector<SettingChange> changes) {
  return await_admin<void>(thread_, *admin_, &Admin::alter_settings, std::move(owner), std::move(changes));
}

Result<std::vector<GroupListing>> BlockingAdmin::list_groups() {
  return await_admin<std::vector<GroupListing>>(thread_, *admin_, &Admin::list_groups);
}

Result<GroupInfo> BlockingAdmin::describe_group(std::string group) {
  return await_admin<GroupInfo>(thread_, *admin_, &Admin::describe_group, std::move(group));
}

Result<GroupPositions> BlockingAdmin::group_positions(std::string group) {
  return await_admin<GroupPositions>(thread_, *admin_, &Admin::group_positions, std::move(group));
}

Status BlockingAdmin::set_group_positions(std::string group, GroupPositions positions) {
  return await_admin<void>(thread_, *admin_, &Admin::set_group_positions, std::move(group), std::move(positions));
}

Status BlockingAdmin::delete_group_positions(std::string group, std::vector<TopicPartition> partitions) {
  return await_admin<void>(thread_, *admin_, &Admin::delete_group_positions, std::move(group), std::move(partitions));
}

Status BlockingAdmin::delete_group(std::string group) {
  return await_admin<void>(thread_, *admin_, &Admin::delete_group, std::move(group));
}

Result<std::vector<TransactionInfo>> BlockingAdmin::list_transactions() {
  return await_admin<std::vector<TransactionInfo>>(thread_, *admin_, &Admin::list_transactions);
}

Result<TransactionInfo> BlockingAdmin::describe_transaction(std::string id) {
  return await_admin<TransactionInfo>(thread_, *admin_, &Admin::describe_transaction, std::move(id));
}

Result<std::vector<OpenWrite>> BlockingAdmin::list_open_writes() {
  return await_admin<std::vector<OpenWrite>>(thread_, *admin_, &Admin::list_open_writes);
}

Status BlockingAdmin::abort_open_write(OpenWrite write) {
  return await_admin<void>(thread_, *admin_, &Admin::abort_open_write, std::move(write));
}

Status BlockingAdmin::check_topic(NewTopic topic) {
  return await_admin<void>(thread_, *admin_, &Admin::check_topic, std::move(topic));
}

Status BlockingAdmin::check_growth(std::string name, std::int32_t partitions) {
  return await_admin<void>(thread_, *admin_, &Admin::check_growth, std::move(name), partitions);
}

Status BlockingAdmin::check_settings(SettingOwner owner, std::vector<SettingChange> changes) {
  return await_admin<void>(thread_, *admin_, &Admin::check_settings, std::move(owner), std::move(changes));
}

Result<TopicInfo> BlockingAdmin::create_topic(NewTopic topic) {
  return await_admin<TopicInfo>(thread_, *admin_, &Admin::create_topic, std::move(topic));
}

Result<TopicInfo> BlockingAdmin::grow_topic(std::string name, std::int32_t partitions) {
  return await_admin<TopicInfo>(thread_, *admin_, &Admin::grow_topic, std::move(name), partitions);
}

Result<PartitionOffsets> BlockingAdmin::delete_records(std::string topic, PartitionOffsets before) {
  return await_admin<PartitionOffsets>(thread_, *admin_, &Admin::delete_records, std::move(topic), std::move(before));
}

Result<PartitionOffsets> BlockingAdmin::compact_topic(std::string topic) {
  return await_admin<PartitionOffsets>(thread_, *admin_, &Admin::compact_topic, std::move(topic));
}

Status BlockingAdmin::delete_topic(std::string name) {
  return await_admin<void>(thread_, *admin_, &Admin::delete_topic, std::move(name));
}

Result<std::vector<ElectionOutcome>> BlockingAdmin::elect_leaders(
    Election kind, std::optional<std::vector<TopicPartition>> partitions) {
  return await_admin<std::vector<ElectionOutcome>>(thread_, *admin_, &Admin::elect_leaders, kind,
                                                   std::move(partitions));
}

Result<std::vector<protocol::Acl>> BlockingAdmin::list_acls(protocol::AclFilter filter) {
  return await_admin<std::vector<protocol::Acl>>(thread_, *admin_, &Admin::list_acls, std::move(filter));
}

Status BlockingAdmin::create_acls(std::vector<protocol::Acl> acls) {
  return await_admin<void>(thread_, *admin_, &Admin::create_acls, std::move(acls));
}

Result<std::vector<protocol::Acl>> BlockingAdmin::delete_acls(std::vector<protocol::AclFilter> filters) {
  return await_admin<std::vector<protocol::Acl>>(thread_, *admin_, &Admin::delete_acls, std::move(filters));
}

Result<UserInfos> BlockingAdmin::list_users() { return await_admin<UserInfos>(thread_, *admin_, &Admin::list_users); }

Status BlockingAdmin::set_credential(std::string user, security::SaltedPassword password) {
  return await_admin<void>(thread_, *admin_, &Admin::set_credential, std::move(user), std::move(password));
}

Status BlockingAdmin::remove_credential(std::string user, protocol::ScramMechanism mechanism) {
  return await_admin<void>(thread_, *admin_, &Admin::remove_credential, std::move(user), mechanism);
}

Result<Moves> BlockingAdmin::list_moves() { return await_admin<Moves>(thread_, *admin_, &Admin::list_moves); }

Status BlockingAdmin::move_replicas(MoveTargets targets) {
  return await_admin<void>(thread_, *admin_, &Admin::move_replicas, std::move(targets));
}

Status BlockingAdmin::unregister_broker(NodeId id) {
  return await_admin<void>(thread_, *admin_, &Admin::unregister_broker, id);
}

Status BlockingAdmin::add_voter(QuorumInfo::Member node, Address address) {
  return await_admin<void>(thread_, *admin_, &Admin::add_voter, node, std::move(address));
}

Status BlockingAdmin::remove_voter(QuorumInfo::Member node) {
  return await_admin<void>(thread_, *admin_, &Admin::remove_voter, node);
}

}  // namespace klog::client
