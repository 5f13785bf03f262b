#include "tools/text_file.h"

#include "base/strings.h"
#include "base/units.h"
#include "text/unicode.h"
#include "tools/input_file.h"

namespace klog::tools {

Result<std::string> read_text_file(const std::string& path, std::size_t limit) {
  InputFile file = KLOG_TRY(InputFile::open(path));
  const Doorbell never_rung;
  text::TextDecoder decoder;
  std::string content;
  while (content.size() <= limit) {
    const std::optional<std::string_view> block = KLOG_TRY(file.read(never_rung));
    if (!block) continue;
    if (const Status decoded = decoder.decode(*block, block->empty(), content); !decoded) {
      return fail(ErrorCode::invalid_input, fmt::format("{}: {}", quote(path), decoded.error().cause),
                  decoded.error().fix);
    }
    if (block->empty()) return content;
  }
  return fail(ErrorCode::invalid_input,
              fmt::format("{} is larger than {}", quote(path), format_size(static_cast<std::int64_t>(limit))),
              "check that it is the right file");
}

}  // namespace klog::tools
