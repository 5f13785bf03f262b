// Child processes. Threads: the calling process must have only one.
#pragma once

#include <csignal>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include <sys/types.h>

#include "devcluster/system.h"

namespace klog::devcluster {

// Holds these signals back from now on, for sigwaitinfo() or a signalfd. Children start with none held.
sigset_t block_signals(std::initializer_list<int> signals);

// Runs this same program with its output going to `log`. It keeps `inherited` open, and is killed when we die.
Result<pid_t> spawn_klog(std::vector<std::string> arguments, const Descriptor& log, const Descriptor& inherited);

// Runs a command from PATH on our own stdin, stdout and stderr, passes SIGINT, SIGTERM and SIGHUP on to it, and gives
// its status as a shell would.
using Variables = std::vector<std::pair<std::string, std::string>>;
Result<int> run_to_end(std::vector<std::string> command, const Variables& variables);

// Leaves the terminal's session, the working directory and every open file but `kept`, so that nobody who started us
// waits for a pipe to close.
void become_daemon(const std::vector<int>& kept);

}  // namespace klog::devcluster
