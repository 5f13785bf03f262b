#include "tools/internal_records.h"

#include <array>

#include "client/consumer_protocol.h"
#include "coordinator/record_codec.h"
#include "group/records.h"
#include "metadata/records.h"
#include "metadata/topic_name.h"
#include "protocol/decode.h"
#include "protocol/json.h"
#include "tools/kafka_records.h"

namespace klog::tools {
namespace {

// By their place in metadata::Record.
constexpr auto metadata_kinds = std::to_array<std::string_view>(
    {"broker_registered", "broker_changed", "topic_created", "topic_grown", "topic_removed", "partition_changed",
     "producer_ids_allocated", "topic_configured", "broker_configured", "tier_changed", "revisions_used",
     "broker_removed", "acls_changed", "user_changed"});
static_assert(metadata_kinds.size() == std::variant_size_v<metadata::Record>, "name the new record here");

std::string group_value_json(const auto& value, protocol::Version version) { return protocol::to_json(value, version); }

// To the coordinator a subscription and an assignment are only bytes, but those of consumers can be read.
void write_classic_member(JsonWriter& json, const group::ClassicSnapshot::Member& member, bool is_consumer) {
  json.begin_object().field("id", member.id).field("instance_id", member.instance_id);
  json.field("client_id", member.client_id).field("client_host", member.client_host);
  json.field("rebalance_timeout_ms", member.rebalance_timeout_ms)
      .field("session_timeout_ms", member.session_timeout_ms);
  const auto subscription = client::decode_subscription(member.subscription);
  const auto assignment = client::decode_assignment(member.assignment);
  json.field("topics", is_consumer && subscription ? std::optional{subscription->topics} : std::nullopt);
  protocol::write_json(json.key("assignment"),
                       is_consumer && assignment ? std::optional{assignment->partitions} : std::nullopt);
  json.end_object();
}

std::string group_value_json(const group::ClassicSnapshot& group, protocol::Version) {
  std::string text;
  JsonWriter json{text};
  json.begin_object().field("protocol_type", group.protocol_type).field("generation", group.generation);
  json.field("protocol", group.protocol).field("leader", group.leader).field("state_time", if_set(group.state_time));
  json.key("members").begin_array();
  for (const group::ClassicSnapshot::Member& member : group.members) {
    write_classic_member(json, member, group.protocol_type == client::consumer_protocol_type);
  }
  json.end_array().end_object();
  return text;
}

template <class Value>
std::optional<Decoded> decode_group_record_as(std::string_view kind, const record::Record& record) {
  const auto key = coordinator::unpack_key<Value>(*record.key);
  if (!key) return std::nullopt;
  Decoded decoded{kind, protocol::to_json(*key)};
  if (!record.value) return decoded;
  const protocol::Version version = coordinator::prefix_of(*record.value);
  const auto value = coordinator::unpack_value<Value>(*record.value);
  // A later version may only add tagged fields, once it has them.
  if (!value || version < 0) return std::nullopt;
  decoded.value = group_value_json(*value, version);
  return decoded;
}

std::optional<Decoded> decode_group_record(const record::Record& record) {
  constexpr std::int16_t oldest_offset_type = 0;
  switch (coordinator::prefix_of(record.key.value_or(""))) {
    case oldest_offset_type:
    case group::CommittedOffset::format.type:
      return decode_group_record_as<group::CommittedOffset>("offset_commit", record);
    case group::ClassicSnapshot::format.type:
      return decode_group_record_as<group::ClassicSnapshot>("classic_group", record);
    case group::GroupEpoch::format.type:
      return decode_group_record_as<group::GroupEpoch>("group_epoch", record);
    case group::MemberProfile::format.type:
      return decode_group_record_as<group::MemberProfile>("member_profile", record);
    case group::TargetEpoch::format.type:
      return decode_group_record_as<group::TargetEpoch>("target_epoch", record);
    case group::MemberTarget::format.type:
      return decode_group_record_as<group::MemberTarget>("member_target", record);
    case group::MemberAssignment::format.type:
      return decode_group_record_as<group::MemberAssignment>("member_assignment", record);
    default:
      return std::nullopt;
  }
}

}  // namespace

LogContent content_of_topic(std::string_view topic) {
  if (topic == metadata::offsets_topic) return LogContent::offsets;
  if (topic == metadata::transactions_topic) return LogContent::transactions;
  return topic == "__cluster_metadata" ? LogContent::metadata : LogContent::plain;
}

std::optional<Decoded> decode_internal(LogContent content, const record::Record& record, bool control) {
  if (content == LogContent::metadata) return control ? decode_kraft_control(record) : decode_kraft_metadata(record);
  if (content == LogContent::plain || control) return std::nullopt;
  return content == LogContent::offsets ? decode_group_record(record) : decode_transaction_state(record);
}

Result<std::vector<Decoded>> decode_metadata(const Bytes& data) {
  metadata::Records records = KLOG_TRY(metadata::decode(data));
  std::vector<Decoded> all;
  for (metadata::Record& record : records) {
    if (auto* user = std::get_if<metadata::UserChanged>(&record)) {  // A dump is often passed around.
      for (security::Credential& each : user->credentials) each = {each.mechanism, each.iterations};
    }
    all.push_back({.kind = metadata_kinds[record.index()],
                   .value = std::visit([](const auto& fields) { return protocol::to_json(fields); }, record)});
  }
  return all;
}

Decoded decode_membership(const raft::Membership& membership) {
  std::string text;
  JsonWriter json{text};
  json.begin_object().field("cluster", membership.cluster).field("feature_level", membership.feature_level);
  json.key("voters").begin_array();
  for (const auto& [node, directory] : membership.voters) {
    json.begin_object().field("id", node).field("directory", directory).end_object();
  }
  json.end_array().end_object();
  return {.kind = "membership", .value = std::move(text)};
}

}  // namespace klog::tools
