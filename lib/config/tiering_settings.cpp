// The settings of tiered storage.
#include "config/tables.h"

namespace klog::config {
namespace {

using enum Type;

constexpr Setting tiering_table[] = {
    {.name = "remote.storage.url",
     .type = string,
     .target = into<&TieringConfig::url>,
     .description = "klog's own. Where tiered topics keep cold segments: s3://bucket/prefix or file:///path."},
    {.name = "remote.storage.s3.endpoint",
     .type = string,
     .target = into<&TieringConfig::s3_endpoint>,
     .description = "klog's own. The server's address, as in https://host:9000, if it is not AWS."},
    {.name = "remote.storage.s3.region",
     .type = string,
     .target = into<&TieringConfig::s3_region>,
     .description = "klog's own. If it is empty, AWS_REGION or AWS_DEFAULT_REGION counts, and else us-east-1."},
    {.name = "remote.storage.s3.path.style",
     .type = string,
     .default_value = "auto",
     .choices = "auto,true,false",
     .target = into<&TieringConfig::s3_path_style>,
     .description =
         "klog's own. Whether the bucket goes in the path; with auto, if it has a dot or an endpoint is set."},
    {.name = "remote.storage.s3.ca.file",
     .type = string,
     .target = into<&TieringConfig::s3_ca_file>,
     .description = "klog's own. A PEM file of the authorities to trust, in place of the system's."},
    {.name = "remote.storage.cache.bytes",
     .default_value = "67108864",
     .min = 1024,
     .target = into<&TieringConfig::cache_bytes>,
     .description = "klog's own. The most memory that holds remote records for consumers."},
    {.name = "remote.storage.sweep.interval.ms",
     .default_value = "3600000",
     .min = 1000,
     .target = into<&TieringConfig::sweep_interval>,
     .description = "klog's own. How often the whole store is searched for what crashes have left behind."},
    {.topic_name = "remote.storage.enable",
     .type = boolean,
     .default_value = "false",
     .target = into<&TopicConfig::tiered>,
     .description = "Whether closed segments are uploaded to remote.storage.url."},
    {.topic_name = "remote.log.copy.disable",
     .type = boolean,
     .default_value = "false",
     .target = into<&TopicConfig::uploads_paused>,
     .description = "Stops the uploads of a tiered topic. What is remote stays readable."},
    {.topic_name = "remote.log.delete.on.disable",
     .type = boolean,
     .default_value = "false",
     .target = into<&TopicConfig::may_forsake_tier>,
     .description = "Allows remote.storage.enable to be turned off, which deletes the remote records."},
    {.name = "log.local.retention.ms",
     .topic_name = "local.retention.ms",
     .default_value = "-2",
     .min = -2,
     .target = into<&TopicConfig::local_retention_millis>,
     .description = "An uploaded segment leaves the disk at this age; -1 means never, and -2 as retention.ms."},
    {.name = "log.local.retention.bytes",
     .topic_name = "local.retention.bytes",
     .default_value = "-2",
     .min = -2,
     .target = into<&TopicConfig::local_retention_bytes>,
     .description = "It also leaves if this much remains there without it; -1 means never, and -2 as retention.bytes."},
};

}  // namespace

std::span<const Setting> tiering_settings() { return tiering_table; }

}  // namespace klog::config
