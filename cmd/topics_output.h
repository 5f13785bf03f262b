// How `klog topics` prints topics, as text or as JSON Lines.
#pragma once

#include <span>

#include "tools/topic_report.h"

namespace klog::cmd {

// One row or object for each.
void print_topic_list(std::span<const client::TopicInfo> topics, bool json);

// Of each setting of the topic that its cluster stores but does not act on.
void warn_of_idle_settings(client::BlockingAdmin& admin, const std::string& topic);

void print_topic_report(const client::TopicInfo& topic, const tools::TopicReport& report, bool json);

}  // namespace klog::cmd
