#include "runtime/event_loop.h"

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "support/test.h"

namespace klog {

TEST_CASE("alarms ring by time, then in the order in which they were set") {
  EventLoop loop;
  Clock& clock = loop.runtime().clock;
  const Instant start = clock.now();
  std::string rung;
  clock.set_alarm(start + 3ms, [&] { loop.stop(); });
  clock.set_alarm(start + 2ms, [&] { rung += 'b'; });
  clock.set_alarm(start + 2ms, [&] { rung += 'c'; });
  clock.set_alarm(start + 1ms, [&] { rung += 'a'; });
  clock.cancel(clock.set_alarm(start + 1ms, [&] { rung += 'x'; }));
  loop.run();
  CHECK(rung == "abc");
  CHECK(clock.now() >= start + 3ms);
}

TEST_CASE("a task that keeps deferring itself does not hold up the rest") {
  EventLoop loop;
  Clock& clock = loop.runtime().clock;
  int rounds = 0;
  std::function<void()> again = [&] {
    if (++rounds == 100) loop.post([&] { loop.stop(); });
    clock.defer(again);
  };
  again();
  loop.run();
  CHECK(rounds < 120);
}

TEST_CASE("a stop before the run ends it after one turn, and the loop can run again") {
  EventLoop loop;
  int turns = 0;
  for (int run = 1; run <= 2; ++run) {
    loop.runtime().clock.defer([&] { ++turns; });
    loop.stop();
    loop.run();
    CHECK(turns == run);
  }
}

TEST_CASE("tasks posted by another thread run on the loop, in order") {
  EventLoop loop;
  std::vector<int> seen;
  std::jthread poster{[&] {
    for (int i = 0; i < 10'000; ++i) loop.post([&seen, i] { seen.push_back(i); });
    loop.post([&] { loop.stop(); });
  }};
  loop.run();
  CHECK(seen.size() == 10'000);
  CHECK(std::ranges::is_sorted(seen));
}

TEST_CASE("a signal becomes a call on the loop, until the loop is gone") {
  std::signal(SIGUSR1, SIG_IGN);
  {
    EventLoop loop;
    int calls = 0;
    loop.on_signal(SIGUSR1, [&] {
      ++calls;
      loop.stop();
    });
    std::raise(SIGUSR1);
    CHECK(calls == 0);
    loop.run();
    CHECK(calls == 1);
  }
  CHECK(std::signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}

TEST_CASE("a lane keeps its order and does not wait for another lane") {
  EventLoop loop;
  Workers& workers = loop.runtime().workers;
  std::promise<void> slow_disk;
  std::string finished;
  workers.submit(Workers::Lane::disk, [&] { slow_disk.get_future().wait(); }, [&] { finished += "disk1 "; });
  workers.submit(
      Workers::Lane::disk, [] {},
      [&] {
        finished += "disk2";
        loop.stop();
      });
  workers.run(
      Workers::Lane::raft, [] { return std::this_thread::get_id(); },
      [&](std::thread::id worker) {
        CHECK(worker != std::this_thread::get_id());
        finished += "raft ";
        slow_disk.set_value();
      });
  loop.run();
  CHECK(finished == "raft disk1 disk2");
}

TEST_CASE("destroying the loop waits for the running job and calls nothing back") {
  std::atomic<bool> job_ended = false;
  bool called_back = false;
  std::promise<void> started;
  {
    EventLoop loop;
    const auto job = [&] {
      started.set_value();
      std::this_thread::yield();
      job_ended = true;
    };
    loop.runtime().workers.submit(Workers::Lane::disk, job, [&] { called_back = true; });
    started.get_future().wait();
  }
  CHECK(job_ended);
  CHECK_FALSE(called_back);
}

}  // namespace klog
