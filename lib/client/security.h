#pragma once

#include <optional>
#include <string>

#include "runtime/tls.h"
#include "security/sasl.h"

namespace klog::client {

// How a client guards its connections, and who it says that it is.
struct Security {
  enum class Protocol : std::uint8_t { plaintext, ssl, sasl_plaintext, sasl_ssl };

  bool uses_tls() const { return protocol == Protocol::ssl || protocol == Protocol::sasl_ssl; }
  bool uses_sasl() const { return protocol == Protocol::sasl_plaintext || protocol == Protocol::sasl_ssl; }

  // As TlsSettings::set(), for all keys that bear on security.
  Result<bool> set(std::string_view name, std::string_view value);
  // Refuses what is incomplete, and reads the certificates. Call it when all is set, and before connecting.
  Status load();

  std::optional<Protocol> protocol;
  std::optional<Protocol> scheme;  // What an address asks for, as in SSL://HOST:PORT.
  TlsSettings tls;
  std::string mechanism;
  security::Login login;
  TlsContext::Shared context;
};

}  // namespace klog::client
