// Making a cluster's topics match a file. Nothing is ever deleted: no topic, no partition and no setting.
#pragma once

#include <span>

#include "tools/admin_session.h"
#include "tools/topic_file.h"

namespace klog::tools {

struct SettingDifference {
  std::string name;
  std::optional<std::string> from;  // Nothing where the topic has no value of its own.
  std::string to;
};

// What it takes for one topic. If it exists and has no differences, nothing.
struct TopicStep {
  DeclaredTopic declared;
  bool exists = false;
  std::optional<std::int32_t> partitions_before;  // Only if it grows.
  std::vector<SettingDifference> settings;
};

// Changes nothing, and has the brokers check each step, so that a bad file is refused as a whole.
Result<std::vector<TopicStep>> plan_topics(AdminSession& session, std::span<const DeclaredTopic> topics);
Status take_step(client::BlockingAdmin& admin, const TopicStep& step);

// Applies the file, and loads the records of each topic that this creates. A topic that could not be loaded is
// deleted again, since the next attempt would take it for loaded. In case we die first, the file `note` names the
// topic meanwhile.
Status seed_topics(const client::Settings& settings, std::span<const DeclaredTopic> topics, const std::string& note);

}  // namespace klog::tools
