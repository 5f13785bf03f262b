#pragma once

#include "config/broker_config.h"
#include "net/peer.h"
#include "runtime/runtime.h"

namespace klog::broker {

// Reads the files that the settings name. An error shows no secret.
Result<net::PeerCredentials> load_peer_credentials(Runtime runtime, const config::BrokerConfig& config);

}  // namespace klog::broker
