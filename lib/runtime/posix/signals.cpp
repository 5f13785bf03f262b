#include "runtime/posix/signals.h"

#include <atomic>

#include <fcntl.h>
#include <pthread.h>

#include "base/assert.h"

namespace klog::posix {
namespace {

// Where each signal is forwarded. A signal handler has no other way to find its loop.
std::array<std::atomic<int>, NSIG> pipe_of_signal;

void forward_signal(int signal) {
  const int saved = errno;
  const auto number = static_cast<unsigned char>(signal);
  [[maybe_unused]] const auto count = ::write(pipe_of_signal[number], &number, 1);
  errno = saved;
}

struct sigaction install(int signal, void (*function)(int)) {
  struct sigaction action{}, previous{};
  action.sa_handler = function;
  action.sa_flags = SA_RESTART;
  const int status = ::sigaction(signal, &action, &previous);
  KLOG_ASSERT(status == 0, signal);
  return previous;
}

class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Signals::Signals(Poller& poller) : pipe_{make_pipe()}, watch_{poller, pipe_.out, [this](Readiness) { deliver(); }} {
  watch_.want_read(true);
}

Signals::~Signals() {
  for (const auto& [signal, handler] : handlers_) ::sigaction(signal, &handler.previous, nullptr);
}

Signals::Pipe Signals::make_pipe() {
  std::array<int, 2> ends{};
  const int status = ::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK);
  KLOG_ASSERT(status == 0, describe_errno(errno));
  return {.out = Descriptor{ends[0]}, .in = Descriptor{ends[1]}};
}

void Signals::handle(int signal, Callback<> handler) {
  const auto [entry, is_new] = handlers_.try_emplace(signal);
  entry->second.call = std::make_shared<Callback<>>(std::move(handler));
  if (!is_new) return;
  pipe_of_signal.at(static_cast<std::size_t>(signal)) = pipe_.in.get();
  entry->second.previous = install(signal, forward_signal);
}

void Signals::deliver() {
  unsigned char signal = 0;
  if (::read(pipe_.out.get(), &signal, 1) != 1) return;
  const auto call = handlers_.at(signal).call;
  (*call)();
}

// MSG_NOSIGNAL does not cover sendfile. A handler that does nothing is dropped by exec, where SIG_IGN is not.
void survive_broken_pipes() {
  struct sigaction present{};
  ::sigaction(SIGPIPE, nullptr, &present);
  if (present.sa_handler == SIG_DFL) install(SIGPIPE, [](int) {});
}

std::thread start_quiet_thread(const char* name, Callback<> body) {
  // A thread inherits its mask, which leaves no moment in which a signal could pick the new one.
  const SignalsBlocked blocked;
  return std::thread{[name, body = std::move(body)]() mutable {
    ::pthread_setname_np(::pthread_self(), name);
    body();
  }};
}

}  // namespace klog::posix
