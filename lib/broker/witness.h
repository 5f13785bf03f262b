#pragma once

#include <string>

#include "base/event.h"
#include "metadata/image.h"
#include "protocol/framing.h"

namespace klog::broker {

struct Caller;

// Of a dev cluster's own questions. `fail` spares them, and nobody need hear that they asked for what does not exist.
inline constexpr std::string_view probe_client_id = "klog-dev-cluster";

// Tells of the refusals on one connection. There is one only where somebody listens for events.
// Threads: the loop only.
class Witness {
 public:
  Witness(EventSink& sink, const metadata::Image& image) : sink_{sink}, image_{image} {}

  // A response does not repeat these names. Only Produce overlaps, and a producer's id does not change.
  void notice(const auto& request) {
    if constexpr (requires { group_ = request.group_id; }) {
      group_ = request.group_id;
    } else {
      group_.reset();
    }
    if constexpr (requires { transactional_id_ = request.transactional_id; }) {
      transactional_id_ = request.transactional_id;
    } else {
      transactional_id_.reset();
    }
  }
  void tell(const Caller& caller, const protocol::Api& api, const protocol::ErrorSite& site) const;

 private:
  EventSink& sink_;
  const metadata::Image& image_;
  std::optional<std::string> group_, transactional_id_;
};

}  // namespace klog::broker
