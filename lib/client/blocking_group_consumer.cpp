#include "client/blocking_group_consumer.h"

#include <future>

namespace klog::client {

template <class Question>
auto BlockingGroupConsumer::inquire(Question question) const {
  std::invoke_result_t<Question, GroupConsumer&> answer{};
  thread_.run([&] { answer = std::invoke(question, *consumer_); });
  return answer;
}

BlockingGroupConsumer::BlockingGroupConsumer(LoopThread& thread, Settings settings) : thread_{thread} {
  thread_.post([this, settings = std::move(settings)]() mutable {
    consumer_ = std::make_unique<GroupConsumer>(thread_.runtime(), std::move(settings), [this] {
      const auto held = thread_.lock();
      ready_ = true;
      thread_.notify();
    });
  });
}

BlockingGroupConsumer::~BlockingGroupConsumer() {
  thread_.run([this] { consumer_.reset(); });
}

void BlockingGroupConsumer::subscribe(Subscription subscription) {
  thread_.run([&] { consumer_->subscribe(std::move(subscription)); });
}

// Nothing is polled ahead of the caller, because a poll tells the consumer that the caller is done with the last event.
Result<std::optional<GroupEvent>> BlockingGroupConsumer::poll(Duration limit) {
  const Deadline deadline{limit};
  while (true) {
    auto held = thread_.lock();
    KLOG_TRY(thread_.check_interruption());
    ready_ = false;
    held.unlock();
    Result<std::optional<GroupEvent>> event;
    bool ended = false;
    thread_.run([&] {
      event = consumer_->poll();
      ended = consumer_->finished();
    });
    if (!event || *event || ended) return event;
    held.lock();
    KLOG_TRY(thread_.wait(held, [this] { return ready_; }, deadline.left()));
    if (!ready_) return std::nullopt;
  }
}

void BlockingGroupConsumer::store(TopicPartition partition, Offset next) {
  thread_.post([this, partition = std::move(partition), next] { consumer_->store(partition, next); });
}

Result<Positions> BlockingGroupConsumer::committed(PartitionSet partitions) {
  return thread_.call<Positions>([this, partitions = std::move(partitions)](Callback<Result<Positions>> done) mutable {
    consumer_->committed(std::move(partitions), std::move(done));
  });
}

void BlockingGroupConsumer::rewind() {
  thread_.run([this] { consumer_->rewind(); });
}

Status BlockingGroupConsumer::commit(Positions positions) {
  return see_through([&](Callback<Status> done) { consumer_->commit(std::move(positions), std::move(done)); });
}

Status BlockingGroupConsumer::close() {
  return see_through([this](Callback<Status> done) { consumer_->close(std::move(done)); });
}

Status BlockingGroupConsumer::see_through(Callback<Callback<Status>> start) {
  std::promise<Status> promise;
  std::future<Status> outcome = promise.get_future();
  thread_.run(
      [&] { start([promise = std::move(promise)](Status status) mutable { promise.set_value(std::move(status)); }); });
  return outcome.get();
}

GroupIdentity BlockingGroupConsumer::identity() const { return inquire(&GroupConsumer::identity); }
bool BlockingGroupConsumer::settled() const { return inquire(&GroupConsumer::settled); }
bool BlockingGroupConsumer::finished() const { return inquire(&GroupConsumer::finished); }
std::vector<Error> BlockingGroupConsumer::obstacles() const { return inquire(&GroupConsumer::obstacles); }

}  // namespace klog::client
