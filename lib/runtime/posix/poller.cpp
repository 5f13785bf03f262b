#include "runtime/posix/poller.h"

#include <algorithm>

#include <sys/syscall.h>
#include <unistd.h>

#include "base/assert.h"

namespace klog::posix {

void Poller::dispatch(std::optional<Duration> timeout) {
  const int count = wait(timeout);
  KLOG_ASSERT(count >= 0 || errno == EINTR, describe_errno(errno));
  undelivered_ = {events_.data(), static_cast<std::size_t>(std::max(count, 0))};
  while (!undelivered_.empty()) {
    const epoll_event event = undelivered_.front();
    undelivered_ = undelivered_.subspan(1);
    if (event.data.ptr) static_cast<Watch*>(event.data.ptr)->notify(event.events);
  }
}

int Poller::wait(std::optional<Duration> timeout) {
  const int capacity = static_cast<int>(events_.size());
  if (!timeout) return ::epoll_wait(epoll_.get(), events_.data(), capacity, -1);
  const Duration span = std::clamp<Duration>(*timeout, 0s, 24h);
  if (has_precise_wait_) {
    const timespec precise{.tv_sec = span / 1s, .tv_nsec = (span % 1s).count()};
    // glibc has a wrapper only from 2.35.
    const long count = ::syscall(SYS_epoll_pwait2, epoll_.get(), events_.data(), capacity, &precise, nullptr, 0UL);
    if (count >= 0 || errno == EINTR) return static_cast<int>(count);
    has_precise_wait_ = false;  // Linux before 5.11, or a sandbox that does not know the call.
  }
  const auto millis = std::chrono::ceil<std::chrono::milliseconds>(span);
  return ::epoll_wait(epoll_.get(), events_.data(), capacity, static_cast<int>(millis.count()));
}

Watch::~Watch() {
  subscribe(0);  // Closing would not do it while a forked child still shares the descriptor.
  for (epoll_event& event : poller_.undelivered_) {
    if (event.data.ptr == this) event.data.ptr = nullptr;
  }
}

void Watch::want(std::uint32_t event, bool on) {
  wanted_ = on ? wanted_ | event : wanted_ & ~event;
  if ((wanted_ & ~subscribed_) != 0) subscribe(wanted_);
}

void Watch::subscribe(std::uint32_t events) {
  if (events == subscribed_) return;
  // With no events it must leave the set, or a hang-up would still be reported in every turn.
  const int operation = events == 0 ? EPOLL_CTL_DEL : subscribed_ == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  epoll_event request{.events = events, .data = {.ptr = this}};
  const int status = ::epoll_ctl(poller_.epoll_.get(), operation, descriptor_, &request);
  KLOG_ASSERT(status == 0, describe_errno(errno));
  subscribed_ = events;
}

void Watch::notify(std::uint32_t events) {
  if ((events & (EPOLLERR | EPOLLHUP)) != 0) events = EPOLLIN | EPOLLOUT;
  if ((events & ~wanted_) != 0) subscribe(wanted_);
  events &= wanted_;
  if (events != 0) on_ready_({.read = (events & EPOLLIN) != 0, .write = (events & EPOLLOUT) != 0});
}

}  // namespace klog::posix
