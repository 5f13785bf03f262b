#include "client/blocking.h"

#include "runtime/event_loop.h"
#include "support/test.h"

namespace klog::client {
namespace {

// A real port that takes connections and never answers.
struct SilentPort {
  EventLoop never_run;
  std::unique_ptr<Listener> listener = must(never_run.runtime().network.listen({"127.0.0.1", 0}, [](auto) {}));
  Settings settings{.bootstrap = {listener->address()}, .buffer_memory = 1 << 20};
  LoopThread thread;
};

TEST_CASE_METHOD(SilentPort, "another thread can end any wait") {
  BlockingAdmin admin{thread, settings};
  BlockingConsumer consumer{thread, settings};
  consumer.assign({{{"orders", PartitionId{0}}, Earliest{}}});
  CHECK(!must(consumer.poll(1ms)));

  const std::jthread interrupter{[&] { thread.interrupt(); }};
  CHECK(code_of(admin.describe_cluster()) == ErrorCode::cancelled);
  CHECK(code_of(consumer.poll()) == ErrorCode::cancelled);
  thread.resume();
  CHECK(!must(consumer.poll(1ms)));
}

TEST_CASE_METHOD(SilentPort, "a sender has to wait once the buffer is full") {
  BlockingProducer producer{thread, settings, [](const Delivery&) {}};
  thread.interrupt();
  const std::string value(100'000, 'x');
  int taken = 0;
  for (; taken < 100 && producer.send("orders", {.value = value}); ++taken) thread.run([] {});
  CHECK(taken >= 10);
  CHECK(taken <= 25);
  CHECK(code_of(producer.flush()) == ErrorCode::cancelled);
}

TEST_CASE_METHOD(SilentPort, "a flush returns when every record is reported, in order") {
  settings.timeout = 20ms;
  std::vector<std::uint64_t> failed;
  BlockingProducer producer{thread, settings, [&](const Delivery& delivery) {
                              if (delivery.error)
                                failed.insert(failed.end(), delivery.tokens.begin(), delivery.tokens.end());
                            }};
  for (std::uint64_t token = 0; token < 20'000; ++token) must(producer.send("orders", {.token = token}));
  must(producer.flush());
  CHECK(failed.size() == 20'000);
  CHECK(std::ranges::is_sorted(failed));
}

}  // namespace
}  // namespace klog::client
