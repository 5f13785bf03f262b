#pragma once

#include <memory>

#include "runtime/runtime.h"
#include "runtime/tls.h"

namespace klog::net {

// A TLS context that follows its files. They are read again when a connection needs it, at most once a second.
// Files that cannot be used, say while they are being replaced, leave the last context in force.
// Threads: the loop only.
class Certificates {
 public:
  // A server warns of a certificate that has expired, or that is not for `host`, by which others are told to reach it.
  static Result<std::shared_ptr<Certificates>> load(Runtime runtime, TlsContext::Role role, TlsSettings settings,
                                                    std::string host = {});

  TlsContext::Shared current();

 private:
  Certificates(Runtime runtime, TlsContext::Role role, TlsSettings settings, std::string host)
      : runtime_{runtime}, role_{role}, host_{std::move(host)}, settings_{std::move(settings)} {}
  // Says whether the files had changed.
  Result<bool> refresh();
  void warn_if_unfit();

  Runtime runtime_;
  TlsContext::Role role_;
  std::string host_;
  TlsSettings settings_;  // With the text that `context_` was made of.
  TlsContext::Shared context_;
  Instant next_look_;
  std::string complaint_;
};

}  // namespace klog::net
