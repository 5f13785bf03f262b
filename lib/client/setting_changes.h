// The settings of a cluster's topics and brokers, as Admin shows and changes them.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/ids.h"
#include "protocol/messages/common.h"

namespace klog::client {

struct AllBrokers {};
// A topic by its name, one broker, or the defaults of all.
using SettingOwner = std::variant<std::string, NodeId, AllBrokers>;

struct SettingChange {
  std::string name;
  std::optional<std::string> value;  // Nothing removes it, so that the default holds again.
};

struct SettingInfo {
  std::string name;
  std::optional<std::string> value;  // Nothing for a secret.
  protocol::ConfigSource source{};
  bool read_only = false;
  std::string documentation;  // Empty where the broker gives none.

  bool set_on_topic() const { return source == protocol::ConfigSource::dynamic_topic; }
};

}  // namespace klog::client
