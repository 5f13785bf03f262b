// How other commands find a dev cluster.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "config/properties.h"

namespace klog::devcluster {

// KLOG_HOME if it is set, else klog's folder under XDG_STATE_HOME or ~/.local/state. Absolute; it may not exist yet.
Result<std::string> state_directory();

// Of all dev clusters, running or not, in order.
std::vector<std::string> cluster_names();

// The addresses of all its brokers, live or not. Fails with `cluster_unreachable` if no dev cluster of that name is
// running, which takes microseconds, and with `invalid_usage` if none could have that name.
Result<std::vector<Address>> running_bootstrap(std::string_view name);
// Those addresses as bootstrap.servers, and all else that a client of it needs. It fails in the same ways.
Result<config::Properties> running_client_keys(std::string_view name);

}  // namespace klog::devcluster
