#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/address.h"

namespace klog::http {

struct Page {
  int status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
};

// Answers GET on a few fixed paths, on threads of its own. Destroying it waits for the answers under way.
class Server {
 public:
  using Routes = std::map<std::string, std::function<Page()>>;

  // A taken port gives `in_use`.
  static Result<std::unique_ptr<Server>> listen(const Address& address, Routes routes);
  ~Server();

  // With the real port, where 0 was asked for.
  const Address& address() const;

 private:
  struct Parts;
  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace klog::http
