#pragma once

#include <string>

#include "base/event.h"
#include "metadata/image.h"
#include "protocol/framing.h"
#include "runtime/clock.h"

namespace klog::broker {

struct Caller;

// Of a dev cluster's own questions. `fail` spares them, and nobody need hear that they asked for what does not exist.
inline constexpr std::string_view probe_client_id = "klog-dev-cluster";

// Tells of the refusals on one connection. There is one only where somebody listens for events.
// Threads: the loop only.
class Witness {
 public:
  Witness(EventSink& sink, Clock& clock, const metadata::Image& image) : sink_{sink}, clock_{clock}, image_{image} {}

  // A response does not repeat these names. Only Produce overlaps, and a producer's id does not change.
  void notice(const auto& request) {
    explanation_.reset();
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
  // For a response that has no room for the words.
  void explain(const Error& error) { explanation_ = error; }
  void tell(const Caller& caller, const protocol::Api& api, const protocol::ErrorSite& site);

 private:
  std::string cause_of(const protocol::ErrorSite& site) const;
  bool has_lasted(const std::string& refusal);

  EventSink& sink_;
  Clock& clock_;
  const metadata::Image& image_;
  std::optional<std::string> group_, transactional_id_;
  std::optional<Error> explanation_;
  std::string last_refusal_;  // Of Metadata, and since when it has been that one.
  Instant refused_since_;
};

}  // namespace klog::broker
