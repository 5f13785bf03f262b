// The hook by which a dev cluster makes requests fail. No other broker has a Saboteur.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "protocol/framing.h"

namespace klog::broker {

struct Failure {
  std::optional<std::string> topic;  // The request's other topics get no error.
  // The request has no effect, and gets this. Without one it has its effect, and the connection closes unanswered.
  std::optional<ErrorCode> error;
};

// Threads: the loop only.
class Saboteur {
 public:
  // Whether the request at hand can fail in that way.
  using Fits = std::function<bool(const Failure&)>;

  virtual ~Saboteur() = default;

  // Asked of every request, before it is decoded.
  virtual bool aims_at(const protocol::RequestHeader& header) const = 0;
  // For a request that it aims at: how that is to fail, if at all.
  virtual std::optional<Failure> strike(std::int16_t api_key, const Fits& fits) = 0;
};

}  // namespace klog::broker
