#include "runtime/event_loop.h"

#include <ctime>

#include <sys/random.h>
#include <sys/resource.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "runtime/posix/heap.h"
#include "runtime/posix/signals.h"
#include "runtime/posix/tcp_network.h"
#include "runtime/posix/thread_workers.h"
#include "runtime/posix_disk.h"

namespace klog {
namespace {

// "2027-01-15T08:00:00.123Z INFO  message", in one write, so that lines of several processes do not mix.
class StderrLogger final : public Logger {
 public:
  explicit StderrLogger(Clock& clock) : clock_{clock} {}

 private:
  void write(LogLevel level, std::string_view message) override {
    static constexpr std::array levels{"DEBUG", "INFO", "WARN", "ERROR"};
    const std::int64_t millis = raw(clock_.wall_time());
    const std::time_t seconds = millis / 1000;
    std::tm utc{};
    std::array<char, 32> time{};
    std::strftime(time.data(), time.size(), "%FT%T", ::gmtime_r(&seconds, &utc));
    const std::string stamp = fmt::format("{}.{:03}Z", time.data(), millis % 1000);
    const std::string_view name = levels.at(std::to_underlying(level));
    std::string line;
    if (line_format() == LogFormat::json) {
      JsonWriter{line}
          .begin_object()
          .field("time", stamp)
          .field("level", to_lower(name))
          .field("message", message)
          .end_object();
    } else {
      line = fmt::format("{} {:5} {}", stamp, name, message);
    }
    line += '\n';
    std::fwrite(line.data(), 1, line.size(), stderr);
  }

  Clock& clock_;
};

std::uint64_t fresh_seed() {
  std::uint64_t seed = 0;
  const ssize_t count = posix::uninterrupted([&] { return ::getrandom(&seed, sizeof seed, 0); });
  KLOG_ASSERT(count == sizeof seed, posix::describe_errno(errno));
  return seed;
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

struct EventLoop::Parts {
  static Result<std::unique_ptr<Parts>> open() {
    auto reactor = KLOG_TRY(posix::Reactor::open());
    return std::make_unique<Parts>(std::move(reactor));
  }

  explicit Parts(std::unique_ptr<posix::Reactor> opened) : reactor{std::move(opened)} {}

  std::unique_ptr<posix::Reactor> reactor;
  StderrLogger logger{reactor->scheduler};
  Random random{fresh_seed()};
  PosixDisk disk;
  posix::ThreadWorkers workers{*reactor->mailbox};
  posix::TcpNetwork network{*reactor, logger};
  std::optional<posix::Signals> signals;
};

void EventLoop::prepare_process() {
  raise_descriptor_limit();
  posix::survive_broken_pipes();
  posix::Heap::tune();
}

Result<std::unique_ptr<EventLoop>> EventLoop::open() {
  std::unique_ptr<Parts> parts = KLOG_TRY(Parts::open());
  return std::unique_ptr<EventLoop>{new EventLoop{std::move(parts)}};
}

EventLoop::EventLoop() {
  auto parts = Parts::open();
  KLOG_ASSERT(parts, parts.error().cause);
  parts_ = *std::move(parts);
}

EventLoop::EventLoop(std::unique_ptr<Parts> parts) : parts_{std::move(parts)} {}

EventLoop::~EventLoop() {
  parts_->workers.stop();
  parts_->reactor->drop_tasks();
}

Status EventLoop::start_network_threads(std::size_t processors) { return parts_->network.start_threads(processors); }

Runtime EventLoop::runtime() {
  return {.clock = parts_->reactor->scheduler,
          .network = parts_->network,
          .disk = parts_->disk,
          .workers = parts_->workers,
          .random = parts_->random,
          .logger = parts_->logger};
}

void EventLoop::run() { parts_->reactor->run(); }

void EventLoop::stop() { parts_->reactor->stop(); }

// The loop may be destroyed as soon as it has run the task, so this keeps the mailbox alive.
void EventLoop::post(Callback<> task) {
  const auto mailbox = parts_->reactor->mailbox;
  mailbox->post(std::move(task));
}

void EventLoop::on_signal(int signal, Callback<> handler) {
  if (!parts_->signals) parts_->signals.emplace(parts_->reactor->poller);
  parts_->signals->handle(signal, std::move(handler));
}

}  // namespace klog
