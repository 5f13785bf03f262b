#include "cmd/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/strings.h"
#include "cmd/arguments.h"

namespace klog::cmd {

std::optional<std::size_t> terminal_width(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (size.ws_col > 0) return size.ws_col;
  const auto columns = parse_integer<std::uint16_t>(environment("COLUMNS").value_or("")).value_or(0);
  return columns > 0 ? columns : 80;
}

bool takes_escapes(int fd) { return ::isatty(fd) == 1 && environment("TERM") != "dumb"; }

bool terminal_is_unicode() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (const auto locale = environment(name)) return to_lower(*locale).contains("utf");
  }
  return false;
}

}  // namespace klog::cmd
