#pragma once

#include "client/blocking.h"

namespace klog::tools {

// An admin client with a thread of its own, and what it takes to start further clients beside it.
struct AdminSession {
  explicit AdminSession(client::Settings given) : settings{std::move(given)}, admin{thread, settings} {}

  client::Settings settings;
  client::LoopThread thread;
  client::BlockingAdmin admin;
};

}  // namespace klog::tools
