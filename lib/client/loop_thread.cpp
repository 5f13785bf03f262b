#include "client/loop_thread.h"

#include "runtime/event_loop.h"
#include "runtime/posix/signals.h"

namespace klog::client {

LoopThread::LoopThread() : LoopThread{std::make_unique<EventLoop>()} {}

LoopThread::LoopThread(std::unique_ptr<EventLoop> loop)
    : loop_{std::move(loop)}, thread_{posix::start_quiet_thread("klog-client", [this] { loop_->run(); })} {}

LoopThread::~LoopThread() {
  loop_->stop();
  thread_.join();
}

void LoopThread::interrupt() {
  const auto held = lock();
  interrupted_ = true;
  notify();
}

void LoopThread::resume() {
  const auto held = lock();
  interrupted_ = false;
}

Runtime LoopThread::runtime() { return loop_->runtime(); }

void LoopThread::post(Callback<> task) { loop_->post(std::move(task)); }

void LoopThread::run(Callback<> task) {
  bool ran = false;
  post([&] {
    task();
    const auto held = lock();
    ran = true;
    notify();
  });
  auto held = lock();
  changed_.wait(held, [&] { return ran; });
}

Status LoopThread::wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready, Duration limit) {
  if (!ready() && limit > Duration{}) changed_.wait_for(lock, limit, [&] { return interrupted_ || ready(); });
  return ready() ? Status{} : check_interruption();
}

}  // namespace klog::client
