// The settings of transactions.
#include "config/tables.h"

namespace klog::config {
namespace {

using enum Type;

constexpr Setting transaction_table[] = {
    {.name = "transaction.max.timeout.ms",
     .type = int32,
     .default_value = "900000",
     .min = 1,
     .target = into<&TransactionConfig::max_timeout>,
     .description = "The longest transaction.timeout.ms that a producer may ask for."},
    {.name = "transactional.id.expiration.ms",
     .type = int32,
     .default_value = "604800000",
     .min = 1,
     .target = into<&TransactionConfig::id_expiry>,
     .description = "How long a transactional id is remembered after its last transaction."},
    {.name = "transaction.coordinator.max.ids",
     .type = int32,
     .default_value = "200000",
     .min = 1,
     .target = into<&TransactionConfig::max_ids>,
     .description = "klog's own. A broker that coordinates this many transactional ids takes no new one."},
    {.name = "transaction.partition.verification.enable",
     .type = boolean,
     .default_value = "true",
     .target = into<&TransactionConfig::verify_partitions>,
     .description =
         "Whether a write of an older client is checked against its transaction. Without it, a late one can hang."},
    {.name = "transaction.state.log.num.partitions",
     .type = int32,
     .default_value = "50",
     .min = 1,
     .target = into<&TransactionConfig::topic_partitions>,
     .description = "Of __transaction_state, when it is created."},
    {.name = "transaction.state.log.replication.factor",
     .type = int32,
     .default_value = "3",
     .min = 1,
     .max = 32767,
     .target = into<&TransactionConfig::topic_replicas>,
     .description = "Of __transaction_state, when it is created. Unless it is set, a node that is its own quorum takes "
                    "no more than there are live brokers."},
    {.name = "transaction.state.log.min.isr",
     .type = int32,
     .default_value = "2",
     .min = 1,
     .target = into<&TransactionConfig::topic_min_insync_replicas>,
     .description = "The min.insync.replicas of __transaction_state when it is created, or its replicas if they are "
                    "fewer. Unless it is set, it is 1 where a lack of brokers has lowered the replication factor."},
    {.name = "transaction.state.log.segment.bytes",
     .type = int32,
     .default_value = "104857600",
     .min = 1048576,
     .target = into<&TransactionConfig::topic_segment_bytes>,
     .description = "Of __transaction_state, when it is created."},
};

}  // namespace

TransactionConfig::TransactionConfig() { apply_defaults(*this); }

std::span<const Setting> transaction_settings() { return transaction_table; }

}  // namespace klog::config
