#include "cmd/properties_file.h"

#include "base/strings.h"
#include "tools/text_file.h"

namespace klog::cmd {

Result<config::Properties> read_properties_file(std::string_view path) {
  const std::string text = KLOG_TRY(tools::read_text_file(std::string{path}, config::max_properties_size));
  Result<config::Properties> properties = config::parse_properties(text);
  if (!properties) properties.error().cause = fmt::format("{}: {}", quote(path), properties.error().cause);
  return properties;
}

}  // namespace klog::cmd
