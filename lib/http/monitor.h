#pragma once

#include "broker/broker.h"
#include "http/server.h"
#include "runtime/event_loop.h"

namespace klog::http {

// Serves /metrics, /healthz and /readyz at the node's http.listener. Each answer is made on the loop, so one that has
// hung fails them all. Destroy it before the node, and do not run the loop after that.
Result<std::unique_ptr<Server>> monitor(EventLoop& loop, broker::Broker& node);

}  // namespace klog::http
