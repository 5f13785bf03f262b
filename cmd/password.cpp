#include "cmd/password.h"

#include <csignal>
#include <cstdio>

#include <termios.h>
#include <unistd.h>

#include "cmd/arguments.h"

namespace klog::cmd {
namespace {

constexpr std::size_t longest_password = 1024;

std::string read_password_line() {
  std::string line;
  for (char c = 0; line.size() <= longest_password && ::read(STDIN_FILENO, &c, 1) == 1 && c != '\n';) line += c;
  if (line.ends_with('\r')) line.pop_back();
  if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
  return line;
}

// Ctrl-C ends the line, so that the terminal gets its echo back before the process ends.
std::string ask_for_password(const char* prompt) {
  termios usual{};
  ::tcgetattr(STDIN_FILENO, &usual);
  termios quiet = usual;
  quiet.c_lflag &= ~static_cast<tcflag_t>(ECHO | ISIG);
  quiet.c_cc[VEOL] = usual.c_cc[VINTR];
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &quiet);
  std::fputs(prompt, stderr);
  std::string line(longest_password + 2, '\0');
  line.resize(static_cast<std::size_t>(std::max<ssize_t>(::read(STDIN_FILENO, line.data(), line.size()), 0)));
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
  std::fputs("\n", stderr);
  if (line.ends_with(static_cast<char>(usual.c_cc[VINTR]))) std::raise(SIGINT);
  if (line.ends_with('\n')) line.pop_back();
  return line;
}

}  // namespace

Result<std::string> read_password() {
  const bool asks = ::isatty(STDIN_FILENO) != 0;
  std::string password = asks ? ask_for_password("Password: ") : read_password_line();
  if (password.empty()) return usage_error("the password is empty", "give it as the first line of standard input");
  if (password.size() > longest_password || password.contains('\0')) {
    return usage_error(fmt::format("the password has a zero byte, as UTF-16 does, or over {} bytes", longest_password));
  }
  if (asks && ask_for_password("Again: ") != password) return usage_error("the two passwords differ");
  return password;
}

}  // namespace klog::cmd
