#pragma once

#include <string>

#include "base/result.h"

namespace klog::tools {

// The whole of a file that somebody wrote or saved, as UTF-8 without a byte order mark. It may be a pipe, or "-" for
// standard input. One of more than `limit` bytes is `invalid_input`.
Result<std::string> read_text_file(const std::string& path, std::size_t limit);

}  // namespace klog::tools
