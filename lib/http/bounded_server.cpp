#include "http/bounded_server.h"

#include "base/time.h"
#include "runtime/posix/descriptor.h"

namespace klog::http {
namespace {

constexpr std::size_t largest_request = 16 << 10;
constexpr std::chrono::seconds time_to_ask = 2s, time_in_all = 10s;

class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(httplib::Stream& inner) : inner_{inner} {}

  ssize_t read(char* into, std::size_t size) override {
    if (room_ == 0 || age() > time_to_ask) return -1;
    const ssize_t count = inner_.read(into, std::min(size, room_));
    if (count > 0) room_ -= static_cast<std::size_t>(count);
    return count;
  }
  ssize_t write(const char* from, std::size_t size) override {
    return age() > time_in_all ? -1 : inner_.write(from, size);
  }

  bool is_readable() const override { return inner_.is_readable(); }
  bool is_writable() const override { return inner_.is_writable(); }
  void get_remote_ip_and_port(std::string& ip, int& port) const override { inner_.get_remote_ip_and_port(ip, port); }
  void get_local_ip_and_port(std::string& ip, int& port) const override { inner_.get_local_ip_and_port(ip, port); }
  socket_t socket() const override { return inner_.socket(); }

 private:
  Duration age() const { return std::chrono::steady_clock::now() - opened_; }

  httplib::Stream& inner_;
  std::size_t room_ = largest_request;
  std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
};

}  // namespace

bool BoundedServer::process_and_close_socket(socket_t socket) {
  const posix::Descriptor owned{socket};
  if (svr_sock_ == INVALID_SOCKET) return false;  // It was still waiting for a thread when the server stopped.
  const auto serve = [this](httplib::Stream& stream) {
    BoundedStream bounded{stream};
    bool closed = false;
    // Each range would be another copy of the page.
    return process_request(bounded, /*close_connection=*/true, closed,
                           [](httplib::Request& request) { request.ranges.clear(); });
  };
  return httplib::detail::process_client_socket(socket, time_to_ask.count(), 0, time_to_ask.count(), 0, serve);
}

}  // namespace klog::http
