// For requests that name several groups, transactions or partitions, each of which answers in its own time.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "broker/broker.h"
#include "broker/reply.h"

namespace klog::broker {

// A response that several parts contribute to. It is sent when the last of them lets go.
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

// Drops all but the first mention of each name: naming a large one many times must not make a huge response.
template <class T, class Name = std::identity>
void drop_repeats(std::vector<T>& items, Name name = {}) {
  std::set<std::string> seen;
  std::erase_if(items, [&](const T& each) { return !seen.insert(std::invoke(name, each)).second; });
}

}  // namespace klog::broker
