#include "cmd/output.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <mutex>

#include <poll.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "cmd/arguments.h"
#include "cmd/terminal.h"
#include "runtime/posix/descriptor.h"
#include "text/columns.h"

namespace klog::cmd {
namespace {

std::atomic<bool> stderr_is_json = false, ends_on_closed_pipe = false;
std::mutex stderr_mutex;
bool status_is_shown = false;  // Under the mutex.

// 0, or the errno of the failure.
int write_fully(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // Our parent made the descriptor non-blocking.
      pollfd writable{.fd = fd, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void write_over_status(std::string_view lines) {
  const std::scoped_lock lock{stderr_mutex};
  write_fully(STDERR_FILENO, fmt::format("{}{}", std::exchange(status_is_shown, false) ? "\r\x1b[K" : "", lines));
}

// A message may hold a broker's or a file's words, so all control characters but line ends are escaped.
void write_stderr(std::string_view message) {
  std::string text;
  for (std::size_t end = 0; end != std::string_view::npos; message.remove_prefix(end + 1)) {
    end = message.find('\n');
    text += printable(message.substr(0, end)) + "\n";
  }
  write_over_status(text);
}

}  // namespace

void report_as_json(bool json) { stderr_is_json = json; }

Status write_stdout(std::string_view bytes) {
  const int failure = write_fully(STDOUT_FILENO, bytes);
  if (failure == 0) return {};
  return fail(failure == EPIPE ? ErrorCode::cancelled : ErrorCode::io_error,
              fmt::format("cannot write to standard output: {}", posix::describe_errno(failure)));
}

void print(std::string_view bytes) {
  const Status written = write_stdout(bytes);
  if (written) return;
  // Not exit(): other threads may still be running.
  if (written.error().code != ErrorCode::cancelled) ::_exit(report(written.error()));
  if (ends_on_closed_pipe) ::_exit(exit_done);
}

void end_on_closed_pipe() { ends_on_closed_pipe = true; }

void print_line(std::string_view line) { print(fmt::format("{}\n", line)); }

bool stdout_is_terminal() {
  static const bool terminal = ::isatty(STDOUT_FILENO) == 1;
  return terminal;
}

std::string shown(std::string_view bytes) { return stdout_is_terminal() ? printable(bytes) : std::string{bytes}; }

void note(std::string_view message) {
  if (!stderr_is_json) write_stderr(message);
}

void warn(std::string_view message) {
  if (!stderr_is_json) return write_stderr(fmt::format("klog: warning: {}", message));
  std::string line;
  JsonWriter{line}.begin_object().field("warning", message).end_object();
  write_over_status(line + "\n");
}

int report(const Error& error) {
  if (stderr_is_json) {
    std::string line;
    JsonWriter{line}.begin_object().field("error", error.code).field("message", error.message()).end_object();
    write_over_status(line + "\n");
  } else {
    write_stderr(fmt::format("klog: {}", error));
  }
  if (error.code == ErrorCode::invalid_usage) return exit_usage;
  return error.code == ErrorCode::cluster_unreachable ? exit_unreachable : exit_failed;
}

void show_status(std::string_view line) {
  const std::scoped_lock lock{stderr_mutex};
  const bool was_shown = std::exchange(status_is_shown, !line.empty());
  if (was_shown || status_is_shown) write_fully(STDERR_FILENO, fmt::format("\r{}\x1b[K", line));
}

Status confirm(std::string_view question) {
  if (::isatty(STDIN_FILENO) != 1) return {};
  write_fully(STDERR_FILENO, fmt::format("{} [y/N] ", printable(question)));
  std::array<char, 64> line{};
  const bool answered = std::fgets(line.data(), static_cast<int>(line.size()), stdin) != nullptr;
  const std::string answer = to_lower(trim(answered ? line.data() : ""));
  if (answer == "y" || answer == "yes") return {};
  return fail(ErrorCode::cancelled, "nothing was changed", "answer yes, or pass --yes");
}

void Table::add_row(std::vector<std::string> cells) {
  KLOG_ASSERT(cells.size() == rows_.front().size(), cells.size(), rows_.front().size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void Table::print() const {
  const bool bold = takes_escapes(STDOUT_FILENO) && !environment("NO_COLOR");
  cmd::print(text::lay_out_table(rows_, {.width = terminal_width(STDOUT_FILENO), .bold_headings = bold}));
}

int for_each_name(std::span<const std::string> names, const std::function<Status(const std::string&)>& act) {
  int status = exit_done;
  for (const std::string& name : names) {
    if (const Status done = act(name); !done) status = report(done.error());
    if (status == exit_unreachable) break;
  }
  return status;
}

}  // namespace klog::cmd
