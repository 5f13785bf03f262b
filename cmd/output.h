// What every command prints with. Only data goes to stdout; progress, summaries and errors go to stderr.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace klog::cmd {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;        // For ErrorCode::invalid_usage.
inline constexpr int exit_unreachable = 3;  // For ErrorCode::cluster_unreachable.
inline constexpr int exit_problem_found = 4;
constexpr int exit_on_signal(int signal) { return 128 + signal; }

// Chooses whether errors and warnings are JSON. main() calls it before a command runs.
void report_as_json(bool json);

// Writes to stdout at once, so gather lines that come in their thousands. Fails with `cancelled` on a closed pipe.
Status write_stdout(std::string_view bytes);
// The same, but a closed pipe is ignored, since changes or a verdict may be still to come. Other failures end the
// process.
void print(std::string_view bytes);
// For a command that does nothing but print. From now on a closed pipe ends the process, quietly.
void end_on_closed_pipe();
// One line; for JSON Lines, what a JsonWriter wrote.
void print_line(std::string_view line);

bool stdout_is_terminal();
// Somebody's bytes for stdout: control characters are escaped on a terminal, and exact in a pipe.
std::string shown(std::string_view bytes);

// A line of progress or a summary, on stderr. Left out under JSON output, where each line of stderr is an object.
void note(std::string_view message);
// "klog: warning: ..." or {"warning":"..."}, on stderr.
void warn(std::string_view message);
// "klog: cause; fix" or {"error":"CODE","message":"..."}, on stderr. Gives the exit status for the error's code.
int report(const Error& error);
// Reports each failure. One does not keep the other names from their turn, unless the whole cluster is gone.
int for_each_name(std::span<const std::string> names, const std::function<Status(const std::string&)>& act);

// Replaces the unfinished last line of stderr, which is a terminal; an empty one erases it. So does any message.
void show_status(std::string_view line);

// Asks on the terminal, and fails unless the answer is yes. Succeeds without asking when stdin is not a terminal.
Status confirm(std::string_view question);

// A table's cell for what may be unknown.
template <class T>
std::string or_dash(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "-";
}

// Text in aligned columns. Control characters in cells are always escaped. On a terminal, cells wrap to fit its width;
// in a pipe, a row is a line.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) { rows_.push_back(std::move(headings)); }

  // One cell for each heading, of anything that fmt can format.
  template <class... Cells>
  void add(const Cells&... cells) {
    add_row({fmt::format("{}", cells)...});
  }
  void add_row(std::vector<std::string> cells);
  // The headings are bold on a terminal, unless NO_COLOR is set.
  void print() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace klog::cmd
