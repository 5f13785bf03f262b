// The topics whose records are the brokers' own.
#pragma once

#include <string_view>

#include "base/callback.h"
#include "base/result.h"

namespace klog::broker {

class Broker;

bool is_internal_topic(std::string_view name);

// Calls `done` once this broker's metadata has __consumer_offsets, whoever created it, or with the reason why not.
void create_offsets_topic(Broker& broker, Callback<Status> done);

}  // namespace klog::broker
