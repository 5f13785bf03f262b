// A dev cluster's status in the words and the JSON that the commands and the console share.
#pragma once

#include "base/json_writer.h"
#include "devcluster/home.h"

namespace klog::devcluster {

// By the verbs that cause them.
std::vector<std::string> faults_of(const ClusterStatus& status, NodeId id);
// With its token. The supervisor of an earlier release has no console.
std::optional<std::string> console_address(const ClusterStatus& status);

void write_broker(JsonWriter& json, const ClusterStatus& status, NodeId id);
std::string status_json(const Home& home, const ClusterStatus& status, std::optional<NodeId> controller);

}  // namespace klog::devcluster
