// The flags that every command which talks to a cluster shares, and the client settings that come of them.
#pragma once

#include "client/settings.h"
#include "cmd/command.h"

namespace klog::cmd {

// -b, -X, --command-config and --timeout.
std::vector<Flag> client_flags();

// Finds the cluster, and applies the flags above on top of `defaults`. Warns of each key that klog cannot honour.
Result<client::Settings> client_settings(const Arguments& args, client::Settings defaults = {});

// --acks, -z, --linger, --batch-size and --partitioner.
std::vector<Flag> producer_flags();

// client_settings() for a command that has both lists of flags. A flag overrides -X.
Result<client::Settings> producer_settings(const Arguments& args, client::Settings defaults = {});

// Whether the addresses are those of the running dev cluster that is named `default`, or by KLOG_DEV_CLUSTER.
bool is_dev_cluster(const std::vector<Address>& bootstrap);

}  // namespace klog::cmd
