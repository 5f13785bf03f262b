// The topics whose records are the brokers' own. Each is created when it is first needed.
#pragma once

#include "base/callback.h"
#include "base/result.h"
#include "metadata/records.h"
#include "protocol/messages/find_coordinator.h"

namespace klog::broker {

class Broker;

// Calls `done` once this broker's metadata has the topic of those coordinators, whoever created it, or with the reason
// why not. If it is there, that is at once.
void with_internal_topic(Broker& broker, protocol::CoordinatorType type, Callback<Result<const metadata::Topic*>> done);

}  // namespace klog::broker
