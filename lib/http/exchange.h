#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "runtime/posix/descriptor.h"

namespace klog::http {

// Of a name that comes several times, the first counts.
class Fields {
 public:
  void add(std::string name, std::string value) { values_.emplace(std::move(name), std::move(value)); }
  std::optional<std::string> operator[](const std::string& name) const {
    const auto found = values_.find(name);
    return found != values_.end() ? std::optional{found->second} : std::nullopt;
  }

 private:
  std::map<std::string, std::string> values_;
};

struct Request {
  std::string method;  // A HEAD shows as a GET.
  std::string path;
  Fields query;
  Fields headers;  // By their names in lower case.
  std::string body;
};

struct Page {
  int status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers;
};

struct Service {
  std::function<Page(const Request&)> answer;  // Called on several threads at once.
  std::size_t largest_body = 0;
};

// Answers one request, which must be small and come quickly. This is all that cpp-httplib is used for: its own server
// would read a line of any length for any time, and would have to be loaded before the first request.
void exchange(const posix::Descriptor& socket, const Service& service);

}  // namespace klog::http
