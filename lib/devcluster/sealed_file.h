// A small file that lasts: a heading with its format's version, the CRC-32C of the rest, and a body.
#pragma once

#include <string>

#include "runtime/payload.h"

namespace klog::devcluster {

// Durably, unless it already holds just that.
Status save_sealed(const std::string& path, std::string_view heading, const Payload& body);
// The body; empty if the file is damaged or has another heading.
Result<Bytes> load_sealed(const std::string& path, std::string_view heading);

}  // namespace klog::devcluster
