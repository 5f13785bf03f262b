#pragma once

#include "config/broker_config.h"

namespace klog::config {

// Fills in `listeners`, `peer_listener` and `voters` from the settings that were given, and checks that they agree.
Status resolve_endpoints(BrokerConfig& config);

// Gives the first client listener another port. What it advertises follows, unless that named a different one.
void move_first_listener(BrokerConfig& config, std::uint16_t port);

// Whether binding this host listens on every interface.
bool is_wildcard(std::string_view host);
bool is_loopback(std::string_view host);

}  // namespace klog::config
