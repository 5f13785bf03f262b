// The life of a broker: registered and fenced, serving, stopping, fenced again. Each step carries, in the same entry,
// the elections and ISR changes that follow from it.
#pragma once

#include <optional>

#include "controller/decision.h"

namespace klog::controller {

// A run of a broker announces itself. Its epoch and flags are for the controller to set.
struct Registration {
  metadata::Broker broker;
  std::optional<BrokerEpoch> clean_epoch;  // The run that last wrote to its directory, if that one stopped cleanly.

  static void fields(auto& self, auto& visit) {
    visit("broker", self.broker);
    visit("clean_epoch", self.clean_epoch);
  }
};

// What a broker that has replayed its registration wants. A run never goes back in this list.
enum class Wish : std::int8_t { serve, hand_over, leave };

// Whether the newcomer proves that the registered run has ended, as it holds that run's directory lock or its port.
// Either could also be a copy's on another machine, so while that run is still connected it takes both.
bool proves_end_of(const metadata::Broker& registered, bool still_connected, const metadata::Broker& newcomer);

// Replaces any earlier run, which the caller knows to have ended. A repeat changes nothing.
metadata::Records register_broker(const View& view, const Registration& registration);
metadata::Records grant_wish(const View& view, const metadata::Broker& broker, Wish wish);
metadata::Records fence_broker(const View& view, const metadata::Broker& broker);

}  // namespace klog::controller
