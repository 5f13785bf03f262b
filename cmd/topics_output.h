// How `klog topics` prints topics, as text or as JSON Lines.
#pragma once

#include <span>

#include "tools/topic_report.h"

namespace klog::cmd {

// One row or object for each.
void print_topic_list(std::span<const client::TopicInfo> topics, bool json);

void print_topic_report(const client::TopicInfo& topic, const tools::TopicReport& report, bool json);

}  // namespace klog::cmd
