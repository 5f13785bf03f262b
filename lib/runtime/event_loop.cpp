#include "runtime/event_loop.h"

#include <atomic>
#include <ctime>

#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/resource.h>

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
    const std::string line =
        fmt::format("{}.{:03}Z {:5} {}\n", time.data(), millis % 1000, levels.at(std::to_underlying(level)), message);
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
    posix::Descriptor epoll{::epoll_create1(EPOLL_CLOEXEC)};
    posix::Descriptor bell{epoll ? ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1};
    if (bell) return std::make_unique<Parts>(std::move(epoll), std::move(bell));
    return fail(ErrorCode::network_exception, "cannot start an event loop: " + posix::describe_errno(errno),
                "close some files, or raise the limit with `ulimit -n`");
  }

  Parts(posix::Descriptor epoll, posix::Descriptor bell)
      : poller{std::move(epoll)}, mailbox{std::make_shared<posix::Mailbox>(std::move(bell))} {
    mail_watch.want_read(true);
  }

  void read_mail() {
    for (Callback<>& task : mailbox->take()) std::exchange(task, nullptr)();
  }

  posix::Poller poller;
  posix::Scheduler scheduler;
  StderrLogger logger{scheduler};
  Random random{fresh_seed()};
  PosixDisk disk;
  std::shared_ptr<posix::Mailbox> mailbox;
  posix::Watch mail_watch{poller, mailbox->bell(), [this](posix::Readiness) { read_mail(); }};
  posix::ThreadWorkers workers{*mailbox};
  posix::TcpNetwork network{poller, scheduler, logger, mailbox};
  std::optional<posix::Signals> signals;
  std::atomic<bool> stop_requested = false;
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

// Pending tasks may own connections and timers, so they go while every part is still there.
EventLoop::~EventLoop() {
  parts_->workers.stop();
  parts_->mailbox->take();
  parts_->scheduler.drop_all();
}

Runtime EventLoop::runtime() {
  return {.clock = parts_->scheduler,
          .network = parts_->network,
          .disk = parts_->disk,
          .workers = parts_->workers,
          .random = parts_->random,
          .logger = parts_->logger};
}

void EventLoop::run() {
  do {
    parts_->poller.dispatch(parts_->scheduler.idle_time());
    parts_->scheduler.finish_turn();
  } while (!parts_->stop_requested.exchange(false));
}

// The loop may be destroyed as soon as it has seen the request or run the task, so these keep the mailbox alive.
void EventLoop::stop() {
  const auto mailbox = parts_->mailbox;
  parts_->stop_requested = true;
  mailbox->wake();
}

void EventLoop::post(Callback<> task) {
  const auto mailbox = parts_->mailbox;
  mailbox->post(std::move(task));
}

void EventLoop::on_signal(int signal, Callback<> handler) {
  if (!parts_->signals) parts_->signals.emplace(parts_->poller);
  parts_->signals->handle(signal, std::move(handler));
}

}  // namespace klog
