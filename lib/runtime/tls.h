#pragma once

#include <memory>
#include <string>

#include "base/ids.h"
#include "base/tls_settings.h"
#include "runtime/disk.h"

struct ssl_ctx_st;

namespace klog {

// Certificates and rules, ready for any number of connections. It never changes: a reload makes another.
// Threads: any.
class TlsContext {
 public:
  enum class Role : std::uint8_t { client, server };
  using Shared = std::shared_ptr<const TlsContext>;

  // The same settings, with the text of each file beside its path.
  static Result<TlsSettings> read_files(Disk& disk, TlsSettings settings);
  // From what read_files() gave. Failures are `invalid_config`, name the file, and never show a key.
  static Result<Shared> make(Role role, const TlsSettings& settings);

  Role role() const { return role_; }
  bool verifies_host() const { return verifies_host_; }
  // These two need a certificate. The first is when it, or one of the intermediates that go with it, ends.
  Timestamp expiry() const;
  bool is_for(const std::string& host) const;
  ssl_ctx_st* native() const { return native_.get(); }

 private:
  TlsContext(Role role, bool verifies_host);

  Role role_;
  bool verifies_host_;
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> native_;
};

// OpenSSL's words for the first of this thread's errors, which are then forgotten.
std::string take_openssl_error();

}  // namespace klog
