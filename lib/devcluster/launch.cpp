#include "devcluster/launch.h"

#include <random>

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devcluster/secrets.h"
#include "runtime/posix/process.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

// How long a cluster that is on its way up or down may keep its lock without a supervisor that takes orders.
constexpr Duration lock_patience = stop_patience + 10s;

// The home's lock, or nothing as soon as `give_up` says so.
Result<std::optional<Descriptor>> await_lock(const Home& home, const std::function<Result<bool>()>& give_up) {
  Result<Descriptor> lock;
  // The folder can also vanish under us, when another command wipes it.
  const auto is_busy = [&] {
    return !lock && (lock.error().code == ErrorCode::in_use || lock.error().code == ErrorCode::not_found);
  };
  const bool ended = KLOG_TRY(poll_until(lock_patience, [&]() -> Result<bool> {
    lock = home.lock();
    return is_busy() ? give_up() : true;
  }));
  if (lock) return *std::move(lock);
  if (ended && is_busy()) return std::nullopt;
  return fail(lock.error());
}

// Ends the cluster if it runs, and gives the home's lock.
Result<Descriptor> shut_down(const Home& home, int signal, bool& was_running) {
  std::optional<Descriptor> lock = KLOG_TRY(await_lock(home, [&]() -> Result<bool> {
    const auto status = home.send(ShutDown{signal});
    if (!status && status.error().code != ErrorCode::cluster_unreachable) return fail(status.error());
    was_running = was_running || status;
    return false;
  }));
  return *std::move(lock);
}

Result<Launch> join(const Home& home, const UpOptions& options) {
  const ClusterStatus status = KLOG_TRY(home.status());
  KLOG_TRY(check_agrees(home, options, status.layout));
  Launch launch;
  launch.ready = KLOG_TRY(await_ready(home, status.running(), options.topics));
  if (options.seed) KLOG_TRY(options.seed(status.layout));
  return launch;
}

// One start of a cluster that is not running, which remembers enough to be taken back.
class Attempt {
 public:
  Attempt(const Home& home, const UpOptions& options, bool temporary)
      : home_{home}, options_{options}, temporary_{temporary}, former_directory_{home.directory()} {}

  Result<Launch> run(Descriptor home_lock) {
    home_lock_ = std::move(home_lock);
    Result<Launch> launch = start();
    if (!launch) std::ignore = undo();  // The first error is the one to tell.
    return launch;
  }

 private:
  Result<Launch> start() {
    const std::string directory = options_.directory ? absolute_path(*options_.directory) : former_directory_;
    previous_ = KLOG_TRY(load_layout(directory));
    Descriptor directory_lock;
    if (previous_) directory_lock = KLOG_TRY(lock_directory(directory));
    Plan plan = KLOG_TRY(make_plan(home_, options_, directory, previous_));
    if (!previous_) directory_lock = KLOG_TRY(claim_directory(plan.layout));

    if (directory != former_directory_ && load_layout(former_directory_).value_or(std::nullopt)) {
      plan.warnings.push_back(fmt::format(
          "the earlier data of this name stays in {}; `down --wipe` now leaves it alone", quote(former_directory_)));
    }

    written_ = plan.layout;
    KLOG_TRY(home_.remember(directory));  // First, so that `down` finds whatever is written from here on.
    KLOG_TRY(save_layout(plan.layout));
    leash_ = KLOG_TRY(start_supervisor({.home = home_,
                                        .layout = plan.layout,
                                        .home_lock = std::move(home_lock_),
                                        .directory_lock = std::move(directory_lock),
                                        .port_claims = std::move(plan.port_claims),
                                        .temporary = temporary_ && !previous_}));

    Ready ready = KLOG_TRY(await_ready(home_, plan.layout.ids(), options_.topics));
    if (options_.seed) KLOG_TRY(options_.seed(plan.layout));
    ready.warnings.insert(ready.warnings.begin(), plan.warnings.begin(), plan.warnings.end());
    return Launch{.ready = std::move(ready), .leash = std::move(leash_), .is_new = !previous_};
  }

  // Comes after the plan, so that a refusal leaves no file behind.
  Result<Descriptor> claim_directory(Layout& layout) const {
    layout.made_directory = !path_exists(layout.directory);
    KLOG_TRY(PosixDisk{}.create_directory(layout.directory));
    if (temporary_ && layout.made_directory) ::chmod(layout.directory.c_str(), S_IRWXU);
    return lock_directory(layout.directory);
  }

  Status undo() {
    bool was_running = false;
    if (!home_lock_) home_lock_ = KLOG_TRY(shut_down(home_, SIGKILL, was_running));
    if (written_) KLOG_TRY(previous_ ? save_layout(*previous_) : wipe(*written_));
    if (path_exists(former_directory_)) return home_.remember(former_directory_);
    home_.remove();
    return {};
  }

  const Home& home_;
  const UpOptions& options_;
  bool temporary_;
  std::string former_directory_;
  Descriptor home_lock_;
  std::optional<Layout> previous_, written_;
  std::optional<Leash> leash_;
};

}  // namespace

Result<Launch> up(const Home& home, const UpOptions& options) {
  std::optional<Descriptor> lock = KLOG_TRY(await_lock(home, [&] { return home.status().has_value(); }));
  return lock ? Attempt{home, options, false}.run(*std::move(lock)) : join(home, options);
}

Result<TemporaryLaunch> up_temporary(const Home& home, UpOptions options) {
  if (home.status() || path_exists(home.directory())) {
    return fail(ErrorCode::in_use, fmt::format("there is a dev cluster named '{}' already", home.name()),
                "pass another --name, or none");
  }
  const bool own_directory = !options.directory;
  const std::string parent = posix::environment_variable("TMPDIR");
  const std::string directory = absolute_path(
      options.directory.value_or(fmt::format("{}/klog-{}", parent.empty() ? "/tmp" : parent, temporary_name())));
  options.directory = directory;
  if (!options.port) options.port = 0;
  const std::optional<Layout> previous = KLOG_TRY(load_layout(directory));

  // Before the first file. Only in a directory of our own can it also remove what a start left half made.
  Sweeper sweeper = KLOG_TRY(Sweeper::start([&] {
    const Result<Downed> downed = down(home, previous ? Data::disown : Data::wipe);
    if (downed && own_directory) std::ignore = PosixDisk{}.remove(directory);
  }));
  Result<Launch> launch = [&]() -> Result<Launch> { return Attempt{home, options, true}.run(KLOG_TRY(home.lock())); }();
  if (launch) return TemporaryLaunch{std::move(sweeper), *std::move(launch)};
  sweeper.dismiss();  // A failed attempt has undone its work, and the name may be another command's.
  return fail(launch.error());
}

std::string temporary_name() {
  std::random_device random;
  return fmt::format("run-{:08x}{:04x}", random(), random() & 0xffffU);
}

Result<int> wait_in_foreground(const Leash& leash, const std::function<void()>& announce) {
  const sigset_t signals = block_signals({SIGCHLD, SIGINT, SIGTERM});
  announce();
  int status = 0;
  while (::waitpid(leash.supervisor(), &status, WNOHANG) == 0) {
    const int signal = ::sigwaitinfo(&signals, nullptr);
    if (signal == SIGINT || signal == SIGTERM) return signal;
  }
  if (WIFEXITED(status)) return 0;
  return fail(ErrorCode::broker_not_available,
              fmt::format("the supervisor was ended by signal {}, and the brokers with it", WTERMSIG(status)));
}

Result<Downed> down(const Home& home, Data data) {
  Downed downed;
  // Data that is about to be deleted needs no orderly shutdown.
  const Descriptor home_lock = KLOG_TRY(shut_down(home, data == Data::wipe ? SIGKILL : SIGTERM, downed.was_running));
  const std::optional<Layout> layout = KLOG_TRY(data == Data::wipe ? load_layout(home.directory()) : std::nullopt);
  if (layout) {
    const Descriptor directory_lock = KLOG_TRY(lock_directory(layout->directory));
    KLOG_TRY(wipe(*layout));
    downed.wiped = true;
  }
  if (data != Data::keep || !path_exists(home.directory())) home.remove();
  return downed;
}

Result<Variables> variables_of(const Home& home, const Layout& layout) {
  Variables variables = KLOG_TRY(security_variables(layout));
  variables.insert(variables.begin(), {{"KLOG_BROKERS", bootstrap_text(layout)},
                                       {"KAFKA_BOOTSTRAP_SERVERS", bootstrap_text(layout)},
                                       {"KLOG_DEV_CLUSTER", home.name()}});
  return variables;
}

std::string bootstrap_text(const Layout& layout) { return fmt::format("{}", fmt::join(layout.bootstrap(), ",")); }

}  // namespace klog::devcluster
