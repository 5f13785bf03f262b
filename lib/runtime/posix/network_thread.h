#pragma once

#include <map>
#include <thread>

#include "runtime/posix/tcp.h"

namespace klog::posix {

// A thread that serves sockets for the loop: the acceptor, or a processor. It touches nothing of the loop's.
// Destruction runs the tasks that were posted, and then closes its sockets.
// Threads: the loop calls in. A task runs on the thread, and only it may use the Inside.
class NetworkThread {
 public:
  struct Inside {
    TcpContext context;
    Courier to_loop;
    std::map<std::uint64_t, std::shared_ptr<void>> served;  // Its listeners or connections, by their number.
  };

  NetworkThread(const char* name, std::unique_ptr<Reactor> own, Reactor& loop, Logger& logger,
                std::size_t backlog_limit);
  ~NetworkThread();

  std::uint64_t take_number() { return next_number_++; }
  // Tasks run in order. They leave at the end of the loop's turn, or with flush().
  void post(auto task) {
    to_thread_.post([&inside = inside_, task = std::move(task)]() mutable { task(inside); });
  }
  void flush() { to_thread_.flush(); }

 private:
  // Has the loop log for the thread, which has nothing to say but warnings.
  class RelayedLogger final : public Logger {
   public:
    RelayedLogger(Mailbox& loop, Logger& logger) : loop_{loop}, logger_{logger} {}

   private:
    void write(LogLevel, std::string_view message) override;

    Mailbox& loop_;
    Logger& logger_;
  };

  std::unique_ptr<Reactor> reactor_;
  RelayedLogger logger_;
  Inside inside_;
  Courier to_thread_;
  std::uint64_t next_number_ = 0;
  std::thread thread_;
};

// Accepts on that thread. `on_accept` runs on the loop.
std::unique_ptr<Listener> relay_listener(NetworkThread& acceptor, ListeningSocket socket,
                                         Callback<SharedSocket> on_accept);
// Reads and writes on that thread. The loop's context counts the frames that it has been handed.
std::unique_ptr<Connection> relay_connection(NetworkThread& processor, TcpContext& loop, SharedSocket socket);

}  // namespace klog::posix
