#include <algorithm>
#include <csignal>

#include <fcntl.h>
#include <unistd.h>

#include "cmd/completion.h"
#include "cmd/help.h"
#include "cmd/man_pages.h"
#include "cmd/output.h"
#include "cmd/parser.h"
#include "console/console.h"
#include "devcluster/console_door.h"
#include "runtime/event_loop.h"
#include "runtime/posix/process.h"

namespace klog::cmd {
namespace {

void prepare_process() {
  // A closed stdin, stdout or stderr would give its number to the first socket or log file that we open.
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  // Writing to a closed pipe becomes an error to handle. Children would inherit SIG_IGN, but not a handler.
  std::signal(SIGPIPE, [](int) {});
  EventLoop::prepare_process();
}

// A guess that serves while the words are not parsed, or cannot be.
bool mentions_json(const std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (*word == "--json" || *word == "--output=json") return true;
    if (*word == "json" && word != words.begin() && word[-1] == "--output") return true;
  }
  return false;
}

Result<int> serve_console(std::string_view socket) {
  const auto home = devcluster::Home::at(posix::environment_variable(devcluster::supervisor_variable));
  KLOG_TRY(console::serve(home, posix::Descriptor{parse_integer<int>(socket).value_or(-1)}));
  return exit_done;
}

Result<int> run_command_line(std::vector<std::string> words) {
  report_as_json(mentions_json(words));
  if (!words.empty() && (words.front() == "--version" || words.front() == "version")) {
    print_line(mentions_json(words) ? R"({"version":")" KLOG_VERSION R"("})" : "klog " KLOG_VERSION);
    return exit_done;
  }

  const Command root = root_command();
  // These serve scripts and the supervisor, and not people, so they are not in the table.
  if (!words.empty() && words[0] == "__complete") return answer_shell(root, {words.begin() + 1, words.end()});
  if (!words.empty() && words[0] == "__man") return print_man_page(root, {words.begin() + 1, words.end()});
  if (words.size() == 2 && words[0] == devcluster::ConsoleDoor::command) return serve_console(words[1]);

  const Selection selection = KLOG_TRY(select_command(root, std::move(words)));
  if (selection.wants_help) {
    print(help_text(*selection.command, selection.path));
    return exit_done;
  }

  const Result<Arguments> args = parse_arguments(selection);
  if (!args) {
    const Error& error = args.error();
    return usage_error(error.cause, error.fix.empty() ? fmt::format("see '{} --help'", selection.path) : error.fix);
  }
  report_as_json(args->json());
  return selection.command->run(*args);
}

}  // namespace
}  // namespace klog::cmd

int main(int argc, char** argv) {
  klog::cmd::prepare_process();
  const klog::Result<int> status = klog::cmd::run_command_line({argv + std::min(argc, 1), argv + argc});
  return status ? *status : klog::cmd::report(status.error());
}
