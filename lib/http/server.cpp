#include "http/server.h"

#include <thread>

#include "http/bounded_server.h"
#include "runtime/posix/descriptor.h"
#include "runtime/posix/signals.h"

namespace klog::http {
namespace {

constexpr std::size_t thread_count = 4;

// The library's own choice is SO_REUSEPORT, under which two nodes could share a port unnoticed.
void set_socket_options(socket_t socket) {
  const int on = 1;
  ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

}  // namespace

struct Server::Parts {
  BoundedServer server;
  Address address;
  std::atomic<bool> has_ended = false;
  std::thread thread;
};

Server::Server(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}

Result<std::unique_ptr<Server>> Server::listen(const Address& address, Routes routes) {
  auto parts = std::make_unique<Parts>();
  httplib::Server& server = parts->server;
  server.new_task_queue = [] { return new httplib::ThreadPool{thread_count}; };
  server.set_socket_options(set_socket_options).set_read_timeout(2s).set_write_timeout(2s).set_payload_max_length(0);
  // Before the library would read a body, or match the path against regular expressions.
  server.set_pre_routing_handler([routes = std::move(routes)](const httplib::Request& request,
                                                              httplib::Response& response) {
    const auto route = routes.find(request.path);
    Page page{.status = 404, .body = "the paths are"};
    for (const auto& [path, answer] : routes) page.body += ' ' + path;
    page.body += '\n';
    if (route != routes.end())
      page = request.method == "GET" || request.method == "HEAD" ? route->second() : Page{405, "only GET is served\n"};
    response.status = page.status;
    response.set_content(page.body, page.type);
    return httplib::Server::HandlerResponse::Handled;
  });

  const std::string host = address.host.empty() ? "0.0.0.0" : address.host;
  errno = 0;
  const int port = address.port == 0                         ? server.bind_to_any_port(host)
                   : server.bind_to_port(host, address.port) ? address.port
                                                             : -1;
  if (port < 0) {
    return fail(errno == EADDRINUSE ? ErrorCode::in_use : ErrorCode::network_exception,
                fmt::format("cannot listen on {}: {}", address,
                            errno != 0 ? posix::describe_errno(errno) : "the host is unknown"),
                "change http.listener");
  }
  parts->address = {address.host, static_cast<std::uint16_t>(port)};
  parts->thread = posix::start_quiet_thread("klog-http", [&running = *parts] {
    running.server.listen_after_bind();
    running.has_ended = true;
  });
  return std::unique_ptr<Server>{new Server{std::move(parts)}};
}

Server::~Server() {
  // The library ignores a stop that comes before it runs.
  while (!parts_->server.is_running() && !parts_->has_ended) std::this_thread::yield();
  parts_->server.stop();
  parts_->thread.join();
}

const Address& Server::address() const { return parts_->address; }

}  // namespace klog::http
