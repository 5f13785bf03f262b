// What the settings of tiered storage allow.
#pragma once

#include "controller/decision.h"

namespace klog::controller {

Status check_tier_settings(const View& view, std::string_view topic, const config::TopicConfig& config);
// If the topic's `next` settings turn tiering off, refuses them or adds the records that empty its tiers.
Status forsake_tiers(const View& view, const metadata::Topic& topic, const metadata::Configs& next,
                     metadata::Records& records);
// With the changes to topics that are `pending` in the same request.
Status check_none_tiered_inherits_compaction(const View& view, const metadata::Configs& cluster_settings,
                                             const metadata::Records& pending);

}  // namespace klog::controller
