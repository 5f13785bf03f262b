// What each call of Admin does, as the first step of an Operation. Each ends in `finish`, unless the operation fails.
#pragma once

#include <functional>

#include "base/strings.h"
#include "client/admin.h"
#include "client/errors.h"
#include "client/operation.h"

namespace klog::client::steps {

template <class T>
using Finish = std::function<void(Result<T>)>;
using OffsetList = std::vector<std::optional<Offset>>;

// admin_queries.cpp
void describe_cluster(Operation& operation, const Finish<ClusterInfo>& finish);
void describe_quorum(Operation& operation, const Finish<QuorumInfo>& finish);
void list_topics(Operation& operation, const Finish<std::vector<TopicInfo>>& finish);
void describe_topic(Operation& operation, const Finish<TopicInfo>& finish, const std::string& name);
void list_offsets(Operation& operation, const Finish<OffsetList>& finish, const std::vector<OffsetQuery>& queries);

// admin_disks.cpp
void describe_log_dirs(Operation& operation, const Finish<LogDirsByBroker>& finish, LogSizes sizes);
void describe_tiers(Operation& operation, const Finish<Tiers>& finish, const std::optional<std::string>& topic);

// admin_settings.cpp
void check_settings(Operation& operation, const Finish<void>& finish, const SettingOwner& owner,
                    const std::vector<SettingChange>& changes);
void describe_settings(Operation& operation, const Finish<std::vector<SettingInfo>>& finish, const SettingOwner& owner);
void alter_settings(Operation& operation, const Finish<void>& finish, const SettingOwner& owner,
                    const std::vector<SettingChange>& changes);

// admin_groups.cpp
void list_groups(Operation& operation, const Finish<std::vector<GroupListing>>& finish);
void describe_group(Operation& operation, const Finish<GroupInfo>& finish, const std::string& group);
void group_positions(Operation& operation, const Finish<GroupPositions>& finish, const std::string& group);
void set_group_positions(Operation& operation, const Finish<void>& finish, const std::string& group,
                         const GroupPositions& positions);
void delete_group_positions(Operation& operation, const Finish<void>& finish, const std::string& group,
                            const std::vector<TopicPartition>& partitions);
void delete_group(Operation& operation, const Finish<void>& finish, const std::string& group);

// admin_transactions.cpp
void list_transactions(Operation& operation, const Finish<std::vector<TransactionInfo>>& finish);
void describe_transaction(Operation& operation, const Finish<TransactionInfo>& finish, const std::string& id);
void list_open_writes(Operation& operation, const Finish<std::vector<OpenWrite>>& finish);
void abort_open_write(Operation& operation, const Finish<void>& finish, const OpenWrite& write);

// admin_cleaning.cpp
void delete_records(Operation& operation, const Finish<PartitionOffsets>& finish, const std::string& topic,
                    const PartitionOffsets& before);
void compact_topic(Operation& operation, const Finish<PartitionOffsets>& finish, const std::string& topic);

// admin_changes.cpp
void check_topic(Operation& operation, const Finish<void>& finish, const NewTopic& topic);
void create_topic(Operation& operation, const Finish<TopicInfo>& finish, const NewTopic& topic);
void check_growth(Operation& operation, const Finish<void>& finish, const std::string& name, std::int32_t count);
void grow_topic(Operation& operation, const Finish<TopicInfo>& finish, const std::string& name, std::int32_t count);
void delete_topic(Operation& operation, const Finish<void>& finish, const std::string& name);
void elect_leaders(Operation& operation, const Finish<std::vector<ElectionOutcome>>& finish, Election kind,
                   const std::optional<std::vector<TopicPartition>>& partitions);

// admin_access.cpp
void list_acls(Operation& operation, const Finish<std::vector<protocol::Acl>>& finish,
               const protocol::AclFilter& filter);
void create_acls(Operation& operation, const Finish<void>& finish, const std::vector<protocol::Acl>& acls);
void delete_acls(Operation& operation, const Finish<std::vector<protocol::Acl>>& finish,
                 const std::vector<protocol::AclFilter>& filters);
void list_users(Operation& operation, const Finish<UserInfos>& finish);
void set_credential(Operation& operation, const Finish<void>& finish, const std::string& user,
                    const security::SaltedPassword& password);
void remove_credential(Operation& operation, const Finish<void>& finish, const std::string& user,
                       protocol::ScramMechanism mechanism);

// admin_moves.cpp
void list_moves(Operation& operation, const Finish<Moves>& finish);
void move_replicas(Operation& operation, const Finish<void>& finish, const MoveTargets& targets);
void unregister_broker(Operation& operation, const Finish<void>& finish, NodeId id);
void add_voter(Operation& operation, const Finish<void>& finish, const QuorumInfo::Member& node,
               const Address& address);
void remove_voter(Operation& operation, const Finish<void>& finish, const QuorumInfo::Member& node);

// What they share.
// How long a change that is made waits for the last brokers to hear of it.
inline constexpr Duration spread_patience = 1s;

inline std::int32_t controller_timeout(const Operation& operation) {
  return wire_millis(std::min(operation.settings().timeout, operation.settings().request_timeout));
}

// Whether a response, or a part of one, has no error but `harmless`. If it has, the operation retries or fails.
bool went_well(Operation& operation, const auto& part, std::string_view subject, ErrorCode harmless = ErrorCode::none) {
  if (part.error == ErrorCode::none || part.error == harmless) return true;
  operation.setback(refusal(part.error, subject, part.error_message));
  return false;
}
// Whether a request can carry the values of those settings whole. If not, the operation fails.
bool settings_fit(Operation& operation, const auto& settings) {
  for (const auto& [name, value] : settings) {
    if (std::optional<std::string_view>{value}.value_or("").size() <= max_wire_name) continue;
    operation.refuse({ErrorCode::invalid_config,
                      fmt::format("the value of {} is above the limit of {} bytes", quote(name), max_wire_name)});
    return false;
  }
  return true;
}
// What a second try is told, if there may have been a first.
inline ErrorCode if_repeated(const Operation& operation, ErrorCode code) {
  return operation.may_have_acted() ? code : ErrorCode::none;
}

Result<TopicInfo> find_topic(const protocol::MetadataResponse& metadata, const std::string& name);
// Asks the leaders that `topics` names, which hold every partition asked about. Failures go to the operation.
void ask_leaders(Operation& operation, const std::map<std::string, TopicInfo>& topics,
                 const std::vector<OffsetQuery>& queries, std::function<void(OffsetList)> then);

template <class Request>
void ask_node(Operation& operation, NodeId node, Request request, Terms terms,
              Callback<typename Request::Response> then) {
  using Answer = Result<typename Request::Response>;
  Callback<Answer> on_answer = [&operation, then = std::move(then)](Answer answer) mutable {
    answer ? then(*std::move(answer)) : operation.setback(answer.error());
  };
  operation.brokers()
      .channel(node, Brokers::Lane::questions)
      .call(std::move(request), terms, operation.guard(std::move(on_answer)));
}

}  // namespace klog::client::steps
