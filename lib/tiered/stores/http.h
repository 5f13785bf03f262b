#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"
#include "tiered/stores/credentials.h"
#include "tiered/stores/libcurl.h"

namespace klog::tiered::stores {

// A transfer has stalled once it moves fewer than `bytes` in `time`, be it connecting, sending or receiving.
struct Stall {
  Duration time;
  std::int64_t bytes = 1;
};

struct HttpRequest {
  std::string method;
  std::string url;  // In canonical form: libcurl 7.88 signs the path and the query as they are written.
  std::vector<std::string> headers;
  std::string_view body;
  std::size_t max_response = 0;  // For the body of a success.
  Stall stall;
};

struct HttpResponse {
  CURLcode outcome = CURLE_OK;  // Of the transfer, whatever the status.
  std::string trouble;          // That outcome in words, which may quote the server.
  long status = 0;
  std::map<std::string, std::string> headers;  // By names in lower case.
  Bytes body;
  bool oversized = false;  // The transfer was ended for it, which `outcome` does not count as a failure.

  bool is_success() const { return status / 100 == 2; }
  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

// Sends requests signed for S3, over connections that it keeps alive. It neither retries nor follows redirects.
// Threads: any, and several at once.
class Http {
 public:
  Http(const Libcurl& curl, const std::string& region, std::string ca_file);
  ~Http();

  HttpResponse send(const HttpRequest& request, const Credentials& credentials);
  // Returns early if cancelled.
  void pause(Duration duration) const;
  void cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }

 private:
  struct Connection;
  class Transfer;

  std::unique_ptr<Connection> take_connection();

  const Libcurl& curl_;
  const std::string signing_, ca_file_;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace klog::tiered::stores
