#include "http/exchange.h"

#include <fmt/format.h>
#include <httplib.h>
#include <poll.h>

#include "base/time.h"

namespace klog::http {
namespace {

constexpr std::size_t largest_head = 16 << 10;
constexpr Duration time_to_ask = 2s, time_to_listen = 10s;

// Releases of the library differ in what a stream must have. This has it all, and so says `override` only of some.
// NOLINTBEGIN(modernize-use-override)
class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(int socket) : socket_{socket} {}

  void allow_reading(std::size_t bytes) { room_ = bytes; }
  void allow_time(Duration time) { deadline_ = std::chrono::steady_clock::now() + time; }

  ssize_t read(char* into, std::size_t size) override {
    if (room_ == 0 || !await(POLLIN)) return -1;
    const ssize_t count = ::recv(socket_, into, std::min(size, room_), MSG_DONTWAIT);
    if (count > 0) room_ -= static_cast<std::size_t>(count);
    return count;
  }
  ssize_t write(const char* from, std::size_t size) override {
    return await(POLLOUT) ? ::send(socket_, from, size, MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
  }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }
  bool is_readable() const override { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  time_t duration() const { return 0; }

 private:
  bool await(short event) const {
    const std::int64_t left = to_millis(deadline_ - std::chrono::steady_clock::now());
    pollfd source{socket_, event};
    return left > 0 && ::poll(&source, 1, static_cast<int>(left)) == 1;
  }

  int socket_;
  std::size_t room_ = 0;
  Instant deadline_;
};
// NOLINTEND(modernize-use-override)

struct OpenServer : httplib::Server {
  using Server::process_request;
};

// Later releases take the addresses of both ends too.
void process(auto& server, httplib::Stream& stream, const std::function<void(httplib::Request&)>& prepare) {
  constexpr auto call = &OpenServer::process_request;
  bool closed = false;
  if constexpr (requires { (server.*call)(stream, true, closed, prepare); }) {
    (server.*call)(stream, true, closed, prepare);
  } else {
    (server.*call)(stream, "", 0, "", 0, true, closed, prepare, nullptr);
  }
}

Page respond(const httplib::Request& parsed, BoundedStream& stream, const Service& service) {
  Request request{.method = parsed.method == "HEAD" ? "GET" : parsed.method, .path = parsed.path};
  for (const auto& [name, value] : parsed.params) request.query.add(name, value);
  for (const auto& [name, value] : parsed.headers) request.headers.add(to_lower(name), value);

  const auto size = parse_integer<std::size_t>(request.headers["content-length"].value_or("0"));
  if (!size || request.headers["transfer-encoding"]) return {411, "a body needs a Content-Length\n"};
  if (*size > service.largest_body) return {413, fmt::format("a body may have {} bytes\n", service.largest_body)};
  request.body.resize(*size);
  stream.allow_reading(*size);
  for (std::span<char> left{request.body}; !left.empty();) {
    const ssize_t count = stream.read(left.data(), left.size());
    if (count <= 0) return {408, "the body did not come in time\n"};
    left = left.subspan(static_cast<std::size_t>(count));
  }
  return service.answer(request);
}

}  // namespace

void exchange(const posix::Descriptor& socket, const Service& service) {
  BoundedStream stream{socket.get()};
  stream.allow_reading(largest_head);
  stream.allow_time(time_to_ask);
  httplib::Server server;
  // Before the library would read the body, or match the path against regular expressions.
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const Page page = respond(request, stream, service);
    stream.allow_time(time_to_listen);
    response.status = page.status;
    response.headers.insert(page.headers.begin(), page.headers.end());
    response.set_content(page.body, page.type);
    return httplib::Server::HandlerResponse::Handled;
  });
  // Each range would be another copy of the page, and compressing it would take far longer than sending it.
  process(server, stream, [](httplib::Request& request) {
    request.ranges.clear();
    request.headers.erase("Accept-Encoding");
  });
}

}  // namespace klog::http
