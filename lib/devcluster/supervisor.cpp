#include "devcluster/supervisor.h"

#include <array>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/callback.h"
#include "devcluster/process.h"
#include "devcluster/sockets.h"
#include "protocol/codec.h"

namespace klog::devcluster {
namespace {

// Commands are served one at a time, so this is how long one that stalls can hold up the rest.
constexpr Duration command_patience = 2s;

void note_ending(BrokerStatus& broker, int wait_status) {
  broker.pid.reset();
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

class Supervisor {
 public:
  Supervisor(Charge charge, Descriptor listener, Descriptor leash)
      : charge_{std::move(charge)},
        listener_{std::move(listener)},
        leash_{std::move(leash)},
        status_{.layout = charge_.layout, .pid = ::getpid()} {
    const sigset_t signals = block_signals({SIGCHLD, SIGALRM, SIGINT, SIGTERM, SIGHUP});
    signals_ = Descriptor{::signalfd(-1, &signals, SFD_CLOEXEC)};
    for (const NodeId id : status_.layout.ids()) status_.brokers.push_back({.id = id});
  }

  void run() {
    for (BrokerStatus& broker : status_.brokers) start(broker);
    while (!status_.shutting_down || !status_.running().empty()) {
      std::array<pollfd, 3> sources{{{signals_.get(), POLLIN}, {leash_.get(), POLLIN}, {listener_.get(), POLLIN}}};
      ::poll(sources.data(), sources.size(), -1);
      if (sources[0].revents != 0) on_signal();
      if (sources[1].revents != 0) on_leash();
      if (sources[2].revents != 0) on_command();
    }
    charge_.directory_lock = Descriptor{};  // Whoever gets the home's lock next expects this one to be free.
  }

 private:
  void on_signal() {
    signalfd_siginfo info{};
    if (::read(signals_.get(), &info, sizeof info) != sizeof info) return;
    if (info.ssi_signo != SIGCHLD) return shut_down(info.ssi_signo == SIGALRM ? SIGKILL : SIGTERM);
    for (BrokerStatus& broker : status_.brokers) {
      int wait_status = 0;
      if (broker.pid && ::waitpid(*broker.pid, &wait_status, WNOHANG) > 0) note_ending(broker, wait_status);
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
  }

  void obey(const Order& order) {
    std::visit(Overloaded{[](const Report&) {},
                          [&](const StartBrokers& brokers) {
                            for (BrokerStatus& broker : status_.brokers) {
                              if (std::ranges::count(brokers.ids, broker.id) > 0) start(broker);
                            }
                          },
                          [&](const SignalBrokers& brokers) { send_signal(brokers.ids, brokers.signal); },
                          [&](const ShutDown& end) { shut_down(end.signal); }},
               order);
  }

  void start(BrokerStatus& broker) {
    if (broker.pid || status_.shutting_down) return;
    if (const Result<pid_t> pid = spawn(broker.id)) {
      broker = {.id = broker.id, .state = BrokerState::running, .pid = *pid};
    } else {
      broker = {
          .id = broker.id, .state = BrokerState::failed, .ending = fmt::format("was not started ({})", pid.error())};
    }
  }

  // Brokers share the home's lock, so that a new cluster waits for them even if we were killed.
  Result<pid_t> spawn(NodeId id) const {
    const Descriptor log = KLOG_TRY(open_path(status_.layout.log_of(id), O_WRONLY | O_CREAT | O_APPEND));
    return spawn_klog({"broker", "--config", status_.layout.config_of(id)}, log, charge_.home_lock);
  }

  void send_signal(const std::vector<NodeId>& ids, int signal) const {
    for (const NodeId id : ids) {
      if (!status_.runs(id)) continue;
      ::kill(*status_.broker(id).pid, signal);
      if (signal == SIGTERM) ::kill(*status_.broker(id).pid, SIGCONT);  // A suspended broker would not hear it.
    }
  }

  void shut_down(int signal) {
    const bool first = !std::exchange(status_.shutting_down, true);
    if (first) ::alarm(stop_patience / 1s);
    if (first || signal == SIGKILL) send_signal(status_.running(), signal);
  }

  Charge charge_;
  Descriptor listener_, leash_, signals_;
  ClusterStatus status_;
};

}  // namespace

void Leash::release() { ::send(socket_.get(), "", 1, MSG_NOSIGNAL); }

Result<Leash> start_supervisor(Charge charge) {
  Descriptor listener = KLOG_TRY(listen_in(charge.home.path()));
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return system_failure("make a socket");
  Descriptor our_end{ends[0]}, its_end{ends[1]};

  block_signals({SIGCHLD});
  const pid_t pid = ::fork();
  if (pid < 0) return system_failure("start a process");
  if (pid > 0) return Leash{pid, std::move(our_end)};

  std::vector kept{listener.get(), its_end.get(), charge.home_lock.get(), charge.directory_lock.get()};
  for (const Descriptor& claim : charge.port_claims) kept.push_back(claim.get());
  become_daemon(kept);
  // Never destroyed: the kernel drops the home's lock as the process ends, which is the moment that `down` waits for.
  Supervisor supervisor{std::move(charge), std::move(listener), std::move(its_end)};
  supervisor.run();
  ::_exit(0);
}

}  // namespace klog::devcluster
