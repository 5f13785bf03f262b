// Kafka's other topic settings, which applications set when they create topics.
#include "config/tables.h"

namespace klog::config {
namespace {

constexpr std::string_view no_level = "Has no effect in klog, which compresses at each codec's usual level.";
constexpr std::string_view no_lag = "Has no effect in klog, which uploads a segment as soon as it can.";
constexpr std::string_view no_use = "Has no effect in klog.";

using enum Type;

constexpr Setting idle_table[] = {
    {.name = "compression.gzip.level",
     .topic_name = "compression.gzip.level",
     .type = int32,
     .default_value = "-1",
     .min = -1,
     .max = 9,
     .description = no_level},
    {.name = "compression.lz4.level",
     .topic_name = "compression.lz4.level",
     .type = int32,
     .default_value = "9",
     .min = 1,
     .max = 17,
     .description = no_level},
    {.name = "compression.zstd.level",
     .topic_name = "compression.zstd.level",
     .type = int32,
     .default_value = "3",
     .min = -131072,
     .max = 22,
     .description = no_level},
    {.name = "log.remote.copy.lag.bytes",
     .topic_name = "remote.copy.lag.bytes",
     .default_value = "-1",
     .min = -1,
     .description = no_lag},
    {.name = "log.remote.copy.lag.ms",
     .topic_name = "remote.copy.lag.ms",
     .default_value = "0",
     .min = -1,
     .description = no_lag},
    {.name = "log.index.size.max.bytes",
     .topic_name = "segment.index.bytes",
     .type = int32,
     .default_value = "10485760",
     .min = 4,
     .description = no_use},
    {.name = "log.roll.jitter.ms", .topic_name = "segment.jitter.ms", .default_value = "0", .description = no_use},
    {.name = "log.segment.delete.delay.ms",
     .topic_name = "file.delete.delay.ms",
     .default_value = "60000",
     .description = no_use},
    {.name = "log.preallocate",
     .topic_name = "preallocate",
     .type = boolean,
     .default_value = "false",
     .description = no_use},
    {.name = "max.decompressed.message.bytes",
     .topic_name = "max.decompressed.message.bytes",
     .type = int32,
     .default_value = "2147483639",
     .min = 1,
     .description = no_use},
    {.topic_name = "errors.deadletterqueue.group.enable",
     .type = boolean,
     .default_value = "false",
     .description = no_use},
    {.name = "replica.alter.log.dirs.io.max.bytes.per.second",
     .default_value = never,
     .description = "Has no effect in klog, where a broker has one data directory.",
     .is_dynamic = true},
};

}  // namespace

std::span<const Setting> idle_settings() { return idle_table; }

}  // namespace klog::config
