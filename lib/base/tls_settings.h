// What one end of a TLS connection is told, be it a listener, a node that dials another, or a client.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace klog {

struct TlsSettings {
  // PEM text, or the file that has it. One file may serve as both `chain` and `key`.
  struct Pem {
    std::string path, text;

    bool empty() const { return path.empty() && text.empty(); }
    bool operator==(const Pem&) const = default;
  };
  enum class ClientAuth : std::uint8_t { none, requested, required };

  // Takes a setting in Kafka's or librdkafka's spelling, and says whether it knows the name. The error of a bad value
  // has as its cause what would have been taken.
  Result<bool> set(std::string_view name, std::string_view value);

  Pem chain, key;  // This end's certificate comes first in the chain.
  std::string key_password;
  Pem authorities;  // Without any, a client trusts those of the system.
  bool allows_tls12 = true, allows_tls13 = true;
  bool verifies_server = true, verifies_host = true;
  ClientAuth client_auth = ClientAuth::none;

  bool operator==(const TlsSettings&) const = default;
};

}  // namespace klog
