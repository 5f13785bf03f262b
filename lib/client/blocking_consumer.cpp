#include <deque>

#include "client/blocking.h"

namespace klog::client {
namespace {

// The loop decodes this many helpings ahead, and is called back to work when half are gone.
constexpr std::size_t outbox_capacity = 8;

}  // namespace

struct BlockingConsumer::State {
  explicit State(LoopThread& loop) : thread{loop} {}

  void fill_outbox() {
    auto held = thread.lock();
    while (outbox.size() < outbox_capacity) {
      held.unlock();
      Result<std::optional<Fetched>> next = consumer->poll();
      const bool drained = next && !*next;
      const bool ended = consumer->finished();
      held.lock();
      if (!drained) outbox.push_back(std::move(next));
      finished = ended;
      if (drained) break;
    }
    stalled = outbox.size() >= outbox_capacity;
    held.unlock();
    thread.notify();
  }

  LoopThread& thread;
  std::unique_ptr<Consumer> consumer;  // The loop's. The rest is under the lock.
  std::deque<Result<std::optional<Fetched>>> outbox;
  bool stalled = false;  // The consumer may have more than fitted.
  bool finished = true;  // But for what is in the outbox.
};

BlockingConsumer::BlockingConsumer(LoopThread& thread, Settings settings) : state_{std::make_unique<State>(thread)} {
  thread.post([&state = *state_, settings = std::move(settings)]() mutable {
    state.consumer =
        std::make_unique<Consumer>(state.thread.runtime(), std::move(settings), [&state] { state.fill_outbox(); });
  });
}

BlockingConsumer::~BlockingConsumer() {
  state_->thread.run([this] { state_->consumer.reset(); });
}

void BlockingConsumer::assign(std::vector<Assignment> assignments) {
  state_->thread.run([&state = *state_, &assignments] {
    state.consumer->assign(std::move(assignments));
    const auto held = state.thread.lock();
    state.outbox.clear();
    state.finished = state.consumer->finished();
  });
}

Result<std::optional<Fetched>> BlockingConsumer::poll(Duration limit) {
  State& state = *state_;
  auto held = state.thread.lock();
  KLOG_TRY(state.thread.check_interruption());
  KLOG_TRY(state.thread.wait(held, [&] { return !state.outbox.empty() || state.finished; }, limit));
  if (state.outbox.empty()) return std::nullopt;
  Result<std::optional<Fetched>> next = std::move(state.outbox.front());
  state.outbox.pop_front();
  const bool refill = state.outbox.size() <= outbox_capacity / 2 && std::exchange(state.stalled, false);
  held.unlock();
  if (refill) state.thread.post([&state] { state.fill_outbox(); });
  return next;
}

std::vector<Error> BlockingConsumer::obstacles() const {
  std::vector<Error> all;
  state_->thread.run([&] { all = state_->consumer->obstacles(); });
  return all;
}

bool BlockingConsumer::finished() const {
  const auto held = state_->thread.lock();
  return state_->finished && state_->outbox.empty();
}

}  // namespace klog::client
