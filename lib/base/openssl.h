// OpenSSL is loaded on first use. Linked, it would double the time that every command takes to start.
#pragma once

#include <openssl/evp.h>

#include "base/result.h"

// clang-format off
#define KLOG_OPENSSL_FUNCTIONS(F) \
  F(EVP_Digest) F(EVP_sha256)
// clang-format on

namespace klog {

// The members have the names of OpenSSL's functions, so its macros work too.
struct OpenSsl {
#define KLOG_DECLARE(name) decltype(&::name) name;  // NOLINT(bugprone-macro-parentheses)
  KLOG_OPENSSL_FUNCTIONS(KLOG_DECLARE)
#undef KLOG_DECLARE
};

// Only after load_openssl() has succeeded.
const OpenSsl& openssl();

}  // namespace klog
