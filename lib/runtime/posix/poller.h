// Level-triggered epoll, used directly. A small request then costs one wait, one read and one write, and a connection
// that has had its share of a turn is simply reported again. Boost.Asio's reactor is edge-triggered, and adds an
// epoll_ctl or a read that fails to each request, and a second wait to find the end of a turn.
// Threads: the loop only.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include <sys/epoll.h>

#include "base/callback.h"
#include "base/time.h"
#include "runtime/posix/descriptor.h"

namespace klog::posix {

struct Readiness {
  bool read = false;
  bool write = false;
};

class Poller {
 public:
  explicit Poller(Descriptor epoll) : epoll_{std::move(epoll)} {}

  // Sleeps until a descriptor is ready or the timeout is over, and calls the watches of those that are.
  void dispatch(std::optional<Duration> timeout);

 private:
  friend class Watch;

  int wait(std::optional<Duration> timeout);

  Descriptor epoll_;
  bool has_precise_wait_ = true;
  std::array<epoll_event, 256> events_{};
  std::span<epoll_event> undelivered_;
};

// Calls back in every turn in which the descriptor is ready for what is wanted. An error or a hang-up counts as ready.
// The call may destroy the watch. The descriptor must outlive it.
class Watch {
 public:
  Watch(Poller& poller, const Descriptor& descriptor, Callback<Readiness> on_ready)
      : poller_{poller}, descriptor_{descriptor.get()}, on_ready_{std::move(on_ready)} {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  // The kernel hears of a lost interest only when it reports that event, so switching off and on again is free.
  void want_read(bool on) { want(EPOLLIN, on); }
  void want_write(bool on) { want(EPOLLOUT, on); }

 private:
  friend class Poller;

  void want(std::uint32_t event, bool on);
  void subscribe(std::uint32_t events);
  void notify(std::uint32_t events);

  Poller& poller_;
  int descriptor_;
  Callback<Readiness> on_ready_;
  std::uint32_t wanted_ = 0;
  std::uint32_t subscribed_ = 0;
};

}  // namespace klog::posix
