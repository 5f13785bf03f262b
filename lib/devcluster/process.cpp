#include "devcluster/process.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/strings.h"
#include "runtime/posix/process.h"

namespace klog::devcluster {
namespace {

constexpr int status_cannot_run = 126, status_not_found = 127;

// Like fork(), but the child gets `last_signal` when this process dies, however that happens.
pid_t fork_dependent(int last_signal) {
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child != 0) return child;
  ::prctl(PR_SET_PDEATHSIG, last_signal);
  if (::getppid() != parent) ::_exit(status_cannot_run);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  return 0;
}

[[noreturn]] void exit_after_failed_exec(std::string_view program) {
  const Error error = system_failure("run " + quote(program)).error();
  fmt::print(stderr, "klog: {}\n", error);
  ::_exit(error.code == ErrorCode::not_found ? status_not_found : status_cannot_run);
}

}  // namespace

sigset_t block_signals(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignored it, children would vanish without a status.
  return set;
}

Result<pid_t> spawn_klog(std::vector<std::string> arguments, const Descriptor& log, const Descriptor& inherited) {
  constexpr const char* self = "/proc/self/exe";
  std::error_code ignored;
  arguments.insert(arguments.begin(), std::filesystem::read_symlink(self, ignored));
  const pid_t child = fork_dependent(SIGKILL);
  if (child < 0) return system_failure("start a process");
  if (child > 0) return child;

  ::dup2(log.get(), STDOUT_FILENO);
  ::dup2(log.get(), STDERR_FILENO);
  ::fcntl(inherited.get(), F_SETFD, 0);
  // By its path the process is called "klog" in `top`. A build may have replaced that file, and then the path ends in
  // " (deleted)" and fails, while `self` still is the program that we are.
  const std::vector<char*> words = posix::c_strings_of(arguments);
  ::execv(words.front(), words.data());
  ::execv(self, words.data());
  exit_after_failed_exec(self);
}

Result<int> run_to_end(std::vector<std::string> command, const Variables& variables) {
  const sigset_t signals = block_signals({SIGCHLD, SIGINT, SIGTERM, SIGHUP});
  const pid_t child = fork_dependent(SIGKILL);
  if (child < 0) return system_failure("start a process");
  if (child == 0) {
    for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
    ::execvp(command.front().c_str(), posix::c_strings_of(command).data());
    exit_after_failed_exec(command.front());
  }

  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = ::sigwaitinfo(&signals, &info);
    // Ctrl-C comes from the kernel, which has sent it to the command as well.
    if (signal > 0 && signal != SIGCHLD && !(signal == SIGINT && info.si_code == SI_KERNEL)) ::kill(child, signal);
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void become_daemon(const std::vector<int>& kept) {
  ::setsid();
  std::error_code error;
  std::filesystem::current_path("/", error);
  const int nothing = ::open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing, standard);

  std::vector<int> open;
  for (std::filesystem::directory_iterator entry{"/proc/self/fd", error}, end; entry != end; entry.increment(error)) {
    open.push_back(parse_integer<int>(entry->path().filename().string()).value_or(0));
  }
  for (const int number : open) {
    if (number > STDERR_FILENO && std::ranges::count(kept, number) == 0) ::close(number);
  }
}

}  // namespace klog::devcluster
