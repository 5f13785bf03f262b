// Sockets on the loop: what listening, connecting and connections share.
// Threads: the loop only.
#pragma once

#include <array>
#include <memory>

#include "base/logger.h"
#include "runtime/network.h"
#include "runtime/posix/backlog.h"
#include "runtime/posix/endpoint.h"
#include "runtime/posix/heap.h"
#include "runtime/posix/poller.h"
#include "runtime/posix/scheduler.h"

namespace klog::posix {

struct TcpContext {
  // Small frames are read many at a time into this, and copied out, so no connection has a buffer of its own.
  using Scratch = std::array<char, 64 * 1024>;

  Poller& poller;
  Scheduler& scheduler;
  Logger& logger;
  Heap heap{scheduler};
  Backlog backlog{scheduler};
  std::unique_ptr<Scratch> scratch = std::make_unique_for_overwrite<Scratch>();
};

// Non-blocking, with TCP_NODELAY and keep-alive, which accepted sockets inherit. On failure errno says why.
Descriptor open_tcp_socket(int family);

std::unique_ptr<Connection> make_connection(TcpContext& context, Descriptor socket, Address local, Address remote);

Result<std::unique_ptr<Listener>> make_listener(TcpContext& context, const Address& address,
                                                Callback<std::unique_ptr<Connection>> on_accept);

}  // namespace klog::posix
