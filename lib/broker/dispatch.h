// The one table of the requests that a broker serves, which drives both dispatch and ApiVersions.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "net/client_session.h"
#include "protocol/fields.h"

namespace klog::broker {

class Broker;

// What decodes a new connection's requests and hands each to its handler. The broker must outlive it.
std::unique_ptr<net::Conversation> converse(Broker& broker, const std::string& listener, const Connection& connection);

std::vector<protocol::Api> served_apis();
// Whether a Saboteur can single out a topic in that request.
bool can_fail_by_topic(const protocol::Api& api);

}  // namespace klog::broker
