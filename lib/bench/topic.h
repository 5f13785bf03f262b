// The topic that a plan works on.
#pragma once

#include "bench/plan.h"
#include "client/blocking.h"

namespace klog::bench {

// The plan's own, or a temporary one.
std::string topic_name(const Plan& plan, std::uint64_t run_id);
// Creates it as the plan says, unless it exists or is only to be read.
Result<client::TopicInfo> find_or_create(client::BlockingAdmin& admin, const Plan& plan, const std::string& name);
// After find_or_create(): whether there may be a topic to delete.
bool may_exist(const Result<client::TopicInfo>& topic);
// Whether it is gone.
bool remove_topic(client::BlockingAdmin& admin, const std::string& name);

// Each partition, from its start to its present end.
Result<std::vector<client::Assignment>> extent_of(client::BlockingAdmin& admin, const client::TopicInfo& topic);
std::uint64_t offsets_in(std::span<const client::Assignment> extent);

}  // namespace klog::bench
