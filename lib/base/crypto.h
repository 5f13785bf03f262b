// Hashes, from OpenSSL. Results are raw bytes.
// Threads: any.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace klog {

// All below need it to have succeeded. Only the first call costs anything.
Status load_openssl();

std::string sha256(std::string_view bytes);

}  // namespace klog
