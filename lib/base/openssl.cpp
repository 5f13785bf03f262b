#include "base/openssl.h"

#include <dlfcn.h>

#include "base/crypto.h"

namespace klog {
namespace {

std::unexpected<Error> unusable_openssl() {
  return fail(ErrorCode::invalid_config, fmt::format("cannot load OpenSSL: {}", ::dlerror()),
              "install OpenSSL 3, which Debian calls libssl3");
}

Result<OpenSsl> bind_openssl() {
  void* library = ::dlopen("libssl.so.3", RTLD_NOW | RTLD_LOCAL);
  if (!library) return unusable_openssl();
  bool complete = true;
  const auto find = [&](const char* name) {
    void* function = complete ? ::dlsym(library, name) : nullptr;
    complete = function != nullptr;
    return function;
  };
#define KLOG_BIND(name) reinterpret_cast<decltype(&::name)>(find(#name)),
  const OpenSsl bound{KLOG_OPENSSL_FUNCTIONS(KLOG_BIND)};
#undef KLOG_BIND
  if (!complete) return unusable_openssl();
  return bound;
}

const Result<OpenSsl>& bound_openssl() {
  static const Result<OpenSsl> bound = bind_openssl();
  return bound;
}

}  // namespace

Status load_openssl() { return bound_openssl() ? Status{} : fail(bound_openssl().error()); }

const OpenSsl& openssl() {
  KLOG_ASSERT(bound_openssl().has_value());
  return *bound_openssl();
}

}  // namespace klog
