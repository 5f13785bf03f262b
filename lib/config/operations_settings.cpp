// Watching a node, and moving replicas.
#include "config/tables.h"

namespace klog::config {
namespace {

using enum Type;

constexpr Setting operations_table[] = {
    {.name = "http.listener",
     .type = string,
     .target = Setting::Combined{},
     .description = "HOST:PORT for /metrics, /healthz and /readyz, which ask for no login. By default they are not "
                    "served. Kafka has no such setting."},
    {.name = "log.format",
     .type = string,
     .default_value = "text",
     .choices = "text,json",
     .target = into<&BrokerConfig::log_format>,
     .description =
         "With json, each line of the log is an object with time, level and message. Kafka has no such setting."},
    {.name = "leader.replication.throttled.rate",
     .default_value = never,
     .min = 1,
     .target = Setting::Combined{},
     .description = "Bytes a second that this broker sends, in all, from throttled leader replicas to followers that "
                    "are not in sync.",
     .is_dynamic = true},
    {.name = "follower.replication.throttled.rate",
     .default_value = never,
     .min = 1,
     .target = Setting::Combined{},
     .description = "Bytes a second that each leader sends to this broker's throttled follower replicas while they are "
                    "not in sync. Leaders apply it, so set it while brokers run, or the same on all.",
     .is_dynamic = true},
    {.topic_name = "leader.replication.throttled.replicas",
     .type = list,
     .target = Setting::Combined{},
     .description = "The replicas that leader.replication.throttled.rate binds, as PARTITION:BROKER, or * for all."},
    {.topic_name = "follower.replication.throttled.replicas",
     .type = list,
     .target = Setting::Combined{},
     .description = "The same for follower.replication.throttled.rate."},
};

}  // namespace

std::span<const Setting> operations_settings() { return operations_table; }

}  // namespace klog::config
