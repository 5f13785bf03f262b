#pragma once

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/address.h"
#include "http/exchange.h"

namespace klog::http {

// Serves on threads of its own: one at first, and more while all are busy. Destroying it waits for the answers under
// way.
class Server {
 public:
  // A taken port gives `in_use`.
  static Result<std::unique_ptr<Server>> listen(const Address& address, Service service);
  // On a socket that listens, and does not block.
  static Result<std::unique_ptr<Server>> adopt(posix::Descriptor listener, Service service);
  ~Server();

  // With the real port, where 0 was asked for.
  const Address& address() const { return address_; }

 private:
  Server() = default;

  void add_thread();
  void serve();

  Service service_;
  Address address_;
  posix::Descriptor listener_, stop_;
  std::mutex mutex_;
  std::vector<std::thread> threads_;
  std::size_t busy_ = 0;
  bool stopping_ = false;
};

}  // namespace klog::http
