#include "tools/kafka_records.h"

#include <algorithm>

#include "base/endian.h"
#include "base/varint.h"
#include "tools/layout.h"

namespace klog::tools {
namespace {

struct KraftKind {
  std::uint64_t type;
  std::string_view name;
  protocol::Version newest;
  std::string_view layout;
};

constexpr KraftKind kraft_metadata_kinds[] = {
    {0, "register_broker", 4,
     "broker_id:i32 is_migrating_zk_broker@2:bool incarnation_id:uuid broker_epoch:i64 "
     "end_points:[{name:str host:str port:u16 security_protocol:i16}] "
     "features:[{name:str min_supported_version:i16 max_supported_version:i16}] rack:str fenced:bool "
     "in_controlled_shutdown@1:bool log_dirs#0:[uuid] cordoned_log_dirs#1:[uuid]"},
    {1, "unregister_broker", 0, "broker_id:i32 broker_epoch:i64"},
    {2, "topic", 0, "name:str topic_id:uuid"},
    {3, "partition", 2,
     "partition_id:i32 topic_id:uuid replicas:[i32] isr:[i32] removing_replicas:[i32] adding_replicas:[i32] leader:i32 "
     "leader_epoch:i32 partition_epoch:i32 directories@1:[uuid] leader_recovery_state#0:i8 "
     "eligible_leader_replicas#1:[i32] last_known_elr#2:[i32]"},
    {4, "config", 0, "resource_type:i8 resource_name:str name:str value:str"},
    {5, "partition_change", 2,
     "partition_id:i32 topic_id:uuid isr#0:[i32] leader#1:i32 replicas#2:[i32] removing_replicas#3:[i32] "
     "adding_replicas#4:[i32] leader_recovery_state#5:i8 eligible_leader_replicas#6:[i32] last_known_elr#7:[i32] "
     "directories#8:[uuid]"},
    {7, "fence_broker", 0, "id:i32 epoch:i64"},
    {8, "unfence_broker", 0, "id:i32 epoch:i64"},
    {9, "remove_topic", 0, "topic_id:uuid"},
    {10, "delegation_token", 0,
     "owner:str requester:str renewers:[str] issue_timestamp:i64 max_timestamp:i64 expiration_timestamp:i64 "
     "token_id:str"},
    {11, "user_scram_credential", 0,
     "name:str mechanism:i8 salt:bytes stored_key:bytes server_key:bytes iterations:i32"},
    {12, "feature_level", 0, "name:str feature_level:i16"},
    {14, "client_quota", 0, "entity:[{entity_type:str entity_name:str}] key:str value:f64 remove:bool"},
    {15, "producer_ids", 0, "broker_id:i32 broker_epoch:i64 next_producer_id:i64"},
    {17, "broker_registration_change", 3,
     "broker_id:i32 broker_epoch:i64 fenced#0:i8 in_controlled_shutdown#1:i8 log_dirs#2:[uuid] "
     "cordoned_log_dirs#3:[uuid]"},
    {18, "access_control_entry", 0,
     "id:uuid resource_type:i8 resource_name:str pattern_type:i8 principal:str host:str operation:i8 "
     "permission_type:i8"},
    {19, "remove_access_control_entry", 0, "id:uuid"},
    {20, "no_op", 0, ""},
    {21, "zk_migration_state", 0, "zk_migration_state:i8"},
    {22, "remove_user_scram_credential", 0, "name:str mechanism:i8"},
    {23, "begin_transaction", 0, "name#0:str"},
    {24, "end_transaction", 0, ""},
    {25, "abort_transaction", 0, "reason#0:str"},
    {26, "remove_delegation_token", 0, "token_id:str"},
    {27, "register_controller", 0,
     "controller_id:i32 incarnation_id:uuid zk_migration_ready:bool "
     "end_points:[{name:str host:str port:u16 security_protocol:i16}] "
     "features:[{name:str min_supported_version:i16 max_supported_version:i16}]"},
    {28, "clear_elr", 0, "topic_name:str"},
    {29, "unregister_controller", 0, "controller_id:i32"},
};

constexpr KraftKind kraft_control_kinds[] = {
    {2, "leader_change", 1,
     "version:i16 leader_id:i32 voters:[{voter_id:i32 voter_directory_id@1:uuid}] "
     "granting_voters:[{voter_id:i32 voter_directory_id@1:uuid}]"},
    {3, "snapshot_header", 0, "version:i16 last_contained_log_timestamp:i64"},
    {4, "snapshot_footer", 0, "version:i16"},
    {5, "kraft_version", 0, "version:i16 kraft_version:i16"},
    {6, "voters", 0,
     "version:i16 voters:[{voter_id:i32 voter_directory_id:uuid endpoints:[{name:str host:str port:u16}] "
     "kraft_version_feature:{min_supported_version:i16 max_supported_version:i16}}]"},
};

constexpr std::string_view transaction_layout =
    "producer_id:i64 producer_epoch:i16 timeout_ms:i32 status:i8 partitions:[{topic:str partitions:[i32]}] "
    "update_time:i64 start_time:i64 previous_producer_id#0:i64 next_producer_id#1:i64 transaction_version#2:i16 "
    "next_producer_epoch#3:i16 previous_producer_epoch#100:i16";

std::optional<Decoded> decode_kraft(std::span<const KraftKind> kinds, std::uint64_t type, std::uint64_t version,
                                    std::string_view fields) {
  const auto kind = std::ranges::find(kinds, type, &KraftKind::type);
  if (kind == kinds.end() || std::cmp_greater(version, kind->newest)) return std::nullopt;
  auto value = json_by_layout(kind->layout, fields, {.version = static_cast<protocol::Version>(version)});
  if (!value) return std::nullopt;
  return Decoded{.kind = kind->name, .value = std::move(value)};
}

}  // namespace

// The value starts with three varints: the version of this frame, the record's type, and its version.
std::optional<Decoded> decode_kraft_metadata(const record::Record& record) {
  const std::string_view value = record.value.value_or("");
  const char* next = value.data();
  const char* const end = next + value.size();
  std::uint64_t frame = 0, type = 0, version = 0;
  if (!get_uvarint(next, end, frame) || !get_uvarint(next, end, type) || !get_uvarint(next, end, version) || frame != 1)
    return std::nullopt;
  return decode_kraft(kraft_metadata_kinds, type, version, {next, end});
}

// The key is a version and a type, and the value's first field is its own version.
std::optional<Decoded> decode_kraft_control(const record::Record& record) {
  const std::string_view key = record.key.value_or(""), value = record.value.value_or("");
  if (key.size() < 4 || value.size() < 2) return std::nullopt;
  return decode_kraft(kraft_control_kinds, load_big<std::uint16_t>(key.data() + 2),
                      load_big<std::uint16_t>(value.data()), value);
}

// The key starts with its type and the value with its version, each in two bytes.
std::optional<Decoded> decode_transaction_state(const record::Record& record) {
  const std::string_view key = record.key.value_or("");
  if (key.size() < 2 || load_big<std::int16_t>(key.data()) != 0) return std::nullopt;
  Decoded decoded{"transaction", json_by_layout("transactional_id:str", key.substr(2), {.flexible = false})};
  if (record.value && record.value->size() >= 2) {
    const auto version = load_big<protocol::Version>(record.value->data());
    decoded.value = json_by_layout(transaction_layout, record.value->substr(2), {version, version >= 1});
  }
  if (!decoded.key || (record.value && !decoded.value)) return std::nullopt;
  return decoded;
}

}  // namespace klog::tools
