// PEM text as people pass it around, and the Java stores that they have in its place.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace klog {

// The blocks of `text` as OpenSSL wants them. A .properties file, for one, turns their line ends into blanks or
// nothing.
std::string tidy_pem(std::string_view text);

// Fails, with the command that converts it, if that file is a JKS, PKCS #12 or DER one.
Status check_is_pem(std::string_view path, std::string_view content);

}  // namespace klog
