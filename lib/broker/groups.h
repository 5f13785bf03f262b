// What the handlers of group requests share.
#pragma once

#include <memory>

#include "broker/broker.h"
#include "broker/reply.h"
#include "group/coordinator.h"

namespace klog::broker {

// Hosts are written as Java prints them, since that is what Kafka's tools show.
group::Client client_of(const auto& reply) {
  return {.id = reply.caller().client_id, .host = "/" + reply.caller().host, .version = reply.version()};
}

// Clients of groups know no code for a record that is too large for the log.
inline ErrorCode group_error(const Error& error) {
  return error.code == ErrorCode::message_too_large ? ErrorCode::unknown_server_error : error.code;
}

// A response that several shards contribute to. It is sent when the last of them lets go.
template <class Response>
class Gathering {
 public:
  Gathering(const Broker& broker, Reply<Response> reply)
      : serving_{broker.serving().watch()}, reply_{std::move(reply)} {}
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ~Gathering() {
    if (!serving_.expired()) reply_.send(response);
  }

  Response response;

 private:
  std::weak_ptr<const void> serving_;
  Reply<Response> reply_;
};

template <class Response>
std::shared_ptr<Gathering<Response>> gather(const Broker& broker, Reply<Response> reply) {
  return std::make_shared<Gathering<Response>>(broker, std::move(reply));
}

// Drops all but the first mention of each group: naming a large one many times must not make a huge response.
template <class T, class Name = std::identity>
void drop_repeats(std::vector<T>& groups, Name name = {}) {
  group::Names seen;
  std::erase_if(groups, [&](const T& each) { return !seen.insert(std::invoke(name, each)).second; });
}

}  // namespace klog::broker
