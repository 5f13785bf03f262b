#include "devcluster/supervisor.h"

#include <array>
#include <cstring>
#include <set>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/callback.h"
#include "base/crypto.h"
#include "base/units.h"
#include "devcluster/console_door.h"
#include "devcluster/event_files.h"
#include "devcluster/failure_names.h"
#include "devcluster/process.h"
#include "devcluster/roll_back.h"
#include "devcluster/sockets.h"
#include "protocol/codec.h"
#include "runtime/posix/process.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

// Commands are served one at a time, so this is how long one that stalls can hold up the rest.
constexpr Duration command_patience = 2s;

void note_ending(BrokerStatus& broker, int wait_status) {
  broker = {.id = broker.id};
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    broker.state = signal == SIGKILL   ? BrokerState::killed
                   : signal == SIGTERM ? BrokerState::stopped
                                       : BrokerState::failed;
    broker.ending = fmt::format("was ended by signal {} ({})", signal, ::strsignal(signal));
  } else {
    const int status = WEXITSTATUS(wait_status);
    const bool orderly = status == 0 || status == 128 + SIGTERM || status == 128 + SIGINT;
    broker.state = orderly ? BrokerState::stopped : BrokerState::failed;
    broker.ending = fmt::format("exited with status {}", status);
  }
}

std::string fresh_token() {
  const std::string bytes = secret_bytes(16);
  return fmt::format("{:02x}", fmt::join(std::as_bytes(std::span{bytes}), ""));
}

std::string_view words_for_signal(int signal) {
  return signal == SIGKILL   ? "is killed"
         : signal == SIGTERM ? "is told to stop"
         : signal == SIGSTOP ? "is paused"
                             : "is resumed";
}

class Supervisor {
 public:
  Supervisor(Charge charge, Descriptor listener, Descriptor leash, ConsoleDoor console)
      : charge_{std::move(charge)},
        listener_{std::move(listener)},
        leash_{std::move(leash)},
        console_{std::move(console)},
        events_{charge_.layout.events()},
        status_{.layout = charge_.layout, .pid = ::getpid(), .console_token = fresh_token()} {
    const sigset_t signals = block_signals({SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP});
    signals_ = Descriptor{::signalfd(-1, &signals, SFD_CLOEXEC)};
    for (const NodeId id : status_.layout.ids()) status_.brokers.push_back({.id = id});
  }

  void run() {
    ::setenv(supervisor_variable, charge_.home.path().c_str(), 1);
    forget_unsynced();
    for (BrokerStatus& broker : status_.brokers) start(broker);
    while (!status_.shutting_down || !status_.running().empty()) {
      std::array<pollfd, 4> sources{
          {{signals_.get(), POLLIN}, {leash_.get(), POLLIN}, {listener_.get(), POLLIN}, {console_.bell(), POLLIN}}};
      ::poll(sources.data(), sources.size(), -1);
      if (sources[0].revents != 0) on_signal();
      if (sources[1].revents != 0) on_leash();
      if (sources[2].revents != 0) on_command();
      if (sources[3].revents != 0) console_.answer_bell();
      watch_quorum();
    }
    console_.close();
    forget_unsynced();
    charge_.directory_lock = Descriptor{};  // Whoever gets the home's lock next expects this one to be free.
  }

 private:
  // Between two runs of a cluster, the kernel has time to write everything.
  void forget_unsynced() const {
    for (const NodeId id : status_.layout.ids()) std::ignore = PosixDisk{}.remove(status_.layout.unsynced_of(id));
  }

  void tell(const Event& event) { events_.write(posix::wall_time(), last_told_of_, event); }
  void tell(NodeId id, std::string_view words) {
    last_told_of_ = id;
    tell({EventType::process, fmt::format("broker {} {}", id, words)});
  }

  // No broker can tell of it, as only a controller would know.
  void watch_quorum() {
    if (!std::exchange(had_quorum_, status_.has_quorum()) || had_quorum_ || status_.shutting_down) return;
    tell({EventType::quorum_lost,
          "most voters are down or cut off, so no leader or ISR can change until they are back"});
  }

  void on_signal() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) != sizeof info) return;
    if (info.ssi_signo != SIGCHLD) return shut_down(info.ssi_signo == SIGALRM ? SIGKILL : SIGTERM);
    console_.reap();
    for (BrokerStatus& broker : status_.brokers) {
      int wait_status = 0;
      while (broker.pid && ::waitpid(*broker.pid, &wait_status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        broker.paused = WIFSTOPPED(wait_status);
        if (WIFSTOPPED(wait_status) || WIFCONTINUED(wait_status)) continue;
        note_ending(broker, wait_status);
        if (killed_.erase(broker.id) == 0) tell(broker.id, broker.ending);
        if (losing_power_.erase(broker.id) > 0) discard_unsynced(broker);
      }
    }
  }

  // A byte releases us. Without one, the command that started us is gone.
  void on_leash() {
    char byte = 0;
    const bool abandoned = ::read(leash_.get(), &byte, 1) != 1;
    leash_ = Descriptor{};
    if (abandoned) shut_down(charge_.temporary ? SIGKILL : SIGTERM);
  }

  void on_command() {
    const Descriptor command{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    set_patience(command, command_patience);
    const Result<Order> order = protocol::decode_own<Order>(receive_frame(command).value_or(Bytes{}));
    if (!order) return;
    obey(*order);
    std::ignore = send_frame(command, protocol::encode_own(status_));  // The command may have gone.
    std::erase_if(status_.failures, [](const FailureRule& rule) { return rule.remaining == 0; });
  }

  void obey(const Order& order) {
    std::visit(
        Overloaded{[](const Report&) {},
                   [&](const StartBrokers& brokers) {
                     for (BrokerStatus* broker : among(brokers.ids)) start(*broker);
                   },
                   [&](const SignalBrokers& brokers) { send_signal(brokers.ids, brokers.signal); },
                   [&](const ShutDown& end) { shut_down(end.signal); }, [&](const Impair& change) { impair(change); },
                   [&](const Heal& brokers) { heal(brokers.ids); },
                   [&](const CutPower& brokers) { cut_power(brokers.ids); },
                   [&](const FailureRule& rule) { add_failure(rule); },
                   [&](const FetchFaults& fetch) {
                     for (BrokerStatus* broker : among({fetch.id})) broker->has_stale_faults = false;
                     listening_.insert(fetch.id);
                   },
                   [&](const ClaimFailure& claim) {
                     for (FailureRule& rule : status_.failures) {
                       if (rule.number == claim.number && rule.remaining) --*rule.remaining;
                     }
                   }},
        order);
  }

  std::vector<BrokerStatus*> among(const std::vector<NodeId>& ids) {
    std::vector<BrokerStatus*> found;
    for (BrokerStatus& broker : status_.brokers) {
      if (std::ranges::count(ids, broker.id) > 0) found.push_back(&broker);
    }
    return found;
  }

  void impair(const Impair& change) {
    for (BrokerStatus* broker : among(change.ids)) {
      if (!broker->pid) continue;
      if (change.isolate) tell(broker->id, "is isolated from the other brokers");
      if (change.delay) tell(broker->id, "is slowed by " + format_duration(*change.delay));
      broker->isolated = broker->isolated || change.isolate;
      broker->delay = change.delay.value_or(broker->delay);
      announce_faults(*broker);
    }
  }

  void add_failure(FailureRule rule) {
    rule.number = ++last_failure_;
    for (BrokerStatus* broker : among(rule.brokers)) {
      tell(broker->id, fmt::format("is told to fail {}", request_name(rule.api_key)));
      announce_faults(*broker);
    }
    status_.failures.push_back(std::move(rule));
  }

  void heal(const std::vector<NodeId>& ids) {
    for (BrokerStatus* broker : among(ids)) {
      tell(broker->id, "is healed");
      for (FailureRule& rule : status_.failures) std::erase(rule.brokers, broker->id);
      announce_faults(*broker);
      revive(*broker);
    }
    std::erase_if(status_.failures, [](const FailureRule& rule) { return rule.brokers.empty(); });
  }

  // Lets it run, and reach its peers at full speed.
  void revive(BrokerStatus& broker) {
    const bool was_isolated = std::exchange(broker.isolated, false);
    if (std::exchange(broker.delay, {}) > Duration{} || was_isolated) announce_faults(broker);
    if (broker.pid) ::kill(*broker.pid, SIGCONT);
  }

  // One that is still starting would die of the signal, and fetches its faults anyway.
  void announce_faults(BrokerStatus& broker) const {
    if (!broker.pid) return;
    broker.has_stale_faults = true;
    if (listening_.contains(broker.id)) ::kill(*broker.pid, faults_changed);
  }

  void cut_power(const std::vector<NodeId>& ids) {
    for (const BrokerStatus* broker : among(ids)) tell(broker->id, "loses power, and with it what it has not synced");
    send_signal(ids, SIGKILL);
    for (BrokerStatus* broker : among(ids)) {
      if (broker->pid) losing_power_.insert(broker->id);
      if (!broker->pid) discard_unsynced(*broker);
    }
  }

  void discard_unsynced(BrokerStatus& broker) const {
    const Status discarded = roll_back(status_.layout.data_of(broker.id), status_.layout.unsynced_of(broker.id));
    broker.lost_power = discarded.has_value();
    if (discarded) return;
    broker.state = BrokerState::failed;
    broker.ending = fmt::format("lost power, but its files were not rolled back ({})", discarded.error());
  }

  void start(BrokerStatus& broker) {
    if (broker.pid || status_.shutting_down) return;
    listening_.erase(broker.id);  // Only now, as its last run's FetchFaults may have been served after its end.
    if (const Result<pid_t> pid = spawn(broker.id)) {
      broker = {.id = broker.id, .state = BrokerState::running, .pid = *pid};
    } else {
      broker = {
          .id = broker.id, .state = BrokerState::failed, .ending = fmt::format("was not started ({})", pid.error())};
    }
    tell(broker.id, broker.pid ? "is started" : broker.ending);
  }

  // Brokers share the home's lock, so that a new cluster waits for them even if we were killed.
  Result<pid_t> spawn(NodeId id) const {
    KLOG_TRY(mend_folder(status_.layout, id));
    const Descriptor log = KLOG_TRY(open_path(status_.layout.log_of(id), O_WRONLY | O_CREAT | O_APPEND));
    return spawn_klog({"broker", "--config", status_.layout.config_of(id)}, log, charge_.home_lock);
  }

  void send_signal(const std::vector<NodeId>& ids, int signal) {
    for (BrokerStatus* broker : among(ids)) {
      if (!broker->pid) continue;
      if (signal != SIGCONT || broker->paused) tell(broker->id, words_for_signal(signal));
      if (signal == SIGKILL) killed_.insert(broker->id);
      if (signal == SIGTERM) revive(*broker);  // Else it would not hear us, or could not hand over.
      ::kill(*broker->pid, signal);
    }
  }

  void shut_down(int signal) {
    const bool first = !std::exchange(status_.shutting_down, true);
    if (first) ::alarm(stop_patience / 1s);
    if (first || signal == SIGKILL) send_signal(status_.running(), signal);
  }

  Charge charge_;
  Descriptor listener_, leash_, signals_;
  ConsoleDoor console_;
  EventWriter events_;
  ClusterStatus status_;
  std::set<NodeId> listening_;     // Those that handle `faults_changed` by now.
  std::set<NodeId> killed_;        // By us, so that their end is no news.
  std::set<NodeId> losing_power_;  // Killed, and to be rolled back once they are gone.
  std::int32_t last_failure_ = 0;
  NodeId last_told_of_{};
  bool had_quorum_ = true;
};

}  // namespace

void Leash::release() { ::send(socket_.get(), "", 1, MSG_NOSIGNAL); }

Result<Leash> start_supervisor(Charge charge) {
  Descriptor listener = KLOG_TRY(listen_in(charge.home.path()));
  ConsoleDoor console = KLOG_TRY(ConsoleDoor::open(charge.layout));
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return system_failure("make a socket");
  Descriptor our_end{ends[0]}, its_end{ends[1]};

  block_signals({SIGCHLD});
  const pid_t pid = ::fork();
  if (pid < 0) return system_failure("start a process");
  if (pid > 0) return Leash{pid, std::move(our_end)};

  std::vector kept{listener.get(), its_end.get(), console.descriptor(), charge.home_lock.get(),
                   charge.directory_lock.get()};
  for (const Descriptor& claim : charge.port_claims) kept.push_back(claim.get());
  become_daemon(kept);
  // Never destroyed: the kernel drops the home's lock as the process ends, which is the moment that `down` waits for.
  Supervisor supervisor{std::move(charge), std::move(listener), std::move(its_end), std::move(console)};
  supervisor.run();
  ::_exit(0);
}

}  // namespace klog::devcluster
