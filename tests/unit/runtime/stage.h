// The real runtime and the simulated one behind one face, so that a test holds both to the same contract.
#pragma once

#include <cstdlib>
#include <functional>

#include "runtime/event_loop.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog {

class Stage {
 public:
  explicit Stage(bool real, std::size_t network_threads = 0) : real_{real} {
    EventLoop::prepare_process();
    must(loop_.start_network_threads(network_threads));
    if (real) REQUIRE(::mkdtemp(directory_.data()) != nullptr);
    must(runtime().disk.create_directory(directory_));
  }
  ~Stage() { std::ignore = runtime().disk.remove(directory_); }

  Runtime runtime() { return real_ ? loop_.runtime() : world_.host("one").runtime(); }
  std::string path(std::string_view name = {}) const { return fmt::format("{}/{}", directory_, name); }

  // Runs turn by turn. False after 20 seconds.
  bool run_until(const std::function<bool()>& done) {
    if (!real_) return world_.run_until(done, 20s);
    Clock& clock = loop_.runtime().clock;
    for (const Instant deadline = clock.now() + 20s; !done() && clock.now() < deadline;) {
      Timer pace{clock};
      pace.after(200us, [this] { loop_.stop(); });
      loop_.run();
    }
    return done();
  }

 private:
  bool real_;
  std::string directory_ = "/tmp/klog-runtime-XXXXXX";
  EventLoop loop_;
  sim::World world_;
};

inline bool real_or_simulated() { return GENERATE(true, false); }
inline std::size_t with_threads_or_not() { return GENERATE(0, 2); }

}  // namespace klog
