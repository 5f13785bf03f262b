// `klog consume` as a member of a group.
#pragma once

#include <functional>

#include "client/blocking_group_consumer.h"
#include "tools/outlet.h"

namespace klog::tools {

using OriginOf = std::function<const text::Origin&(const TopicPartition&)>;

// Joins `settings.group_id`, and gives the member's share to an outlet for the job. However that ends, it commits as
// the job says and leaves.
Status read_in_group(client::LoopThread& thread, client::Settings settings, ConsumeJob& job,
                     client::Subscription subscription, const OriginOf& origin_of);

}  // namespace klog::tools
