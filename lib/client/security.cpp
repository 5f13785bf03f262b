#include "client/security.h"

#include <algorithm>

#include "base/strings.h"
#include "runtime/posix_disk.h"
#include "security/jaas.h"

namespace klog::client {

Result<bool> Security::set(std::string_view name, std::string_view value) {
  const std::string word = to_upper(value);
  if (name == "security.protocol") {
    const std::vector<std::string_view> protocols = split_list("PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL");
    const auto found = std::ranges::find(protocols, word);
    if (found == protocols.end())
      return fail(ErrorCode::invalid_config, "one of PLAINTEXT, SSL, SASL_PLAINTEXT, SASL_SSL");
    protocol = static_cast<Protocol>(found - protocols.begin());
  } else if (name == "sasl.mechanism" || name == "sasl.mechanisms") {
    if (word != security::plain_mechanism && !security::scram_named(word))
      return fail(ErrorCode::invalid_config, "one of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512");
    mechanism = word;
  } else if (name == "sasl.username") {
    login.user = value;
  } else if (name == "sasl.password") {
    login.password = value;
  } else if (name == "sasl.jaas.config") {
    login = KLOG_TRY(security::parse_jaas(value));
  } else {
    return tls.set(name, value);
  }
  return true;
}

Status Security::load() {
  if (scheme > Protocol::plaintext && scheme != protocol) {
    return fail(ErrorCode::invalid_config, "an address starts with another protocol than security.protocol names",
                "set security.protocol to it, or give only HOST:PORT");
  }
  const bool has_login = !mechanism.empty() || !login.user.empty() || !login.password.empty();
  if (!protocol && (has_login || tls != TlsSettings{})) {
    return fail(ErrorCode::invalid_config,
                "there are ssl. or sasl. settings, and without security.protocol they would not be used",
                has_login ? "set it to SASL_SSL or SASL_PLAINTEXT" : "set it to SSL");
  }
  if (uses_sasl() && (mechanism.empty() || login.user.empty() || login.password.empty())) {
    return fail(ErrorCode::invalid_config, "a SASL login needs a mechanism, a user and a password",
                "set sasl.mechanism, and either sasl.jaas.config or sasl.username and sasl.password");
  }
  if (!uses_tls()) return {};
  PosixDisk disk;
  const TlsSettings read = KLOG_TRY(TlsContext::read_files(disk, tls));
  context = KLOG_TRY(TlsContext::make(TlsContext::Role::client, read));
  return {};
}

}  // namespace klog::client
