// Topics and groups as JSON, for the commands and the console. Each writes members, so the caller can add its own.
#pragma once

#include "base/json_writer.h"
#include "tools/group_report.h"
#include "tools/topic_report.h"

namespace klog::tools {

JsonWriter& write_listing(JsonWriter& json, const client::TopicInfo& topic);
JsonWriter& write_listing(JsonWriter& json, const client::GroupListing& group);
JsonWriter& write_report(JsonWriter& json, const client::TopicInfo& topic, const TopicReport& report);
JsonWriter& write_report(JsonWriter& json, const GroupReport& report, Timestamp now);

}  // namespace klog::tools
