#include "http/server.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "runtime/posix/endpoint.h"
#include "runtime/posix/signals.h"
#include "runtime/posix/tcp.h"

namespace klog::http {
namespace {

constexpr std::size_t most_threads = 16;

}  // namespace

Result<std::unique_ptr<Server>> Server::listen(const Address& address, Service service) {
  posix::ListeningSocket socket = KLOG_TRY(posix::open_listening_socket(address));
  std::unique_ptr<Server> server = KLOG_TRY(adopt(std::move(socket.descriptor), std::move(service)));
  server->address_ = socket.address;
  return server;
}

Result<std::unique_ptr<Server>> Server::adopt(posix::Descriptor listener, Service service) {
  std::unique_ptr<Server> server{new Server};
  server->service_ = std::move(service);
  server->address_ = posix::Endpoint::local_of(listener.get()).address();
  server->listener_ = std::move(listener);
  server->stop_ = posix::Descriptor{::eventfd(0, EFD_CLOEXEC)};
  if (!server->stop_) return fail(ErrorCode::io_error, "cannot serve HTTP: " + posix::describe_errno(errno));
  const std::scoped_lock held{server->mutex_};
  server->add_thread();
  return server;
}

Server::~Server() {
  {
    const std::scoped_lock held{mutex_};
    stopping_ = true;
  }
  if (stop_) ::eventfd_write(stop_.get(), 1);
  for (std::thread& thread : threads_) thread.join();
}

void Server::add_thread() {
  threads_.push_back(posix::start_quiet_thread("klog-http", [this] { serve(); }));
}

void Server::serve() {
  std::array<pollfd, 2> sources{{{stop_.get(), POLLIN}, {listener_.get(), POLLIN}}};
  while (::poll(sources.data(), sources.size(), -1) < 0 || sources[0].revents == 0) {
    const posix::Descriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    if (!socket && errno != EAGAIN) ::poll(sources.data(), 1, 100);  // Out of descriptors, most likely.
    if (!socket) continue;
    std::unique_lock held{mutex_};
    if (++busy_ == threads_.size() && busy_ < most_threads && !stopping_) add_thread();
    held.unlock();
    exchange(socket, service_);
    held.lock();
    --busy_;
  }
}

}  // namespace klog::http
