#include "cmd/properties_file.h"

#include <fstream>

#include "base/strings.h"
#include "cmd/arguments.h"
#include "runtime/posix/descriptor.h"

namespace klog::cmd {

Result<config::Properties> read_properties_file(std::string_view path) {
  std::string text(config::max_properties_size + 1, '\0');  // One more, so that the parser can refuse a larger file.
  std::ifstream file{std::string{path}, std::ios::binary};
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return usage_error(fmt::format("cannot read {}: {}", quote(path), posix::describe_errno(errno)));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  return config::parse_properties(text);
}

}  // namespace klog::cmd
