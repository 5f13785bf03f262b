#include "base/tls_settings.h"

#include <algorithm>

#include "base/strings.h"

namespace klog {
namespace {

using Pem = TlsSettings::Pem;

struct PemKey {
  std::string_view names;
  Pem TlsSettings::* member;
  std::string Pem::* form;
};
constexpr PemKey pem_keys[] = {{"ssl.keystore.location, ssl.certificate.location", &TlsSettings::chain, &Pem::path},
                               {"ssl.keystore.location, ssl.key.location", &TlsSettings::key, &Pem::path},
                               {"ssl.truststore.location, ssl.ca.location", &TlsSettings::authorities, &Pem::path},
                               {"ssl.keystore.certificate.chain, ssl.certificate.pem", &TlsSettings::chain, &Pem::text},
                               {"ssl.keystore.key, ssl.key.pem", &TlsSettings::key, &Pem::text},
                               {"ssl.truststore.certificates, ssl.ca.pem", &TlsSettings::authorities, &Pem::text}};

// A store is judged by its content, which also tells how to convert it. PEM has no password but the key's.
constexpr std::string_view store_keys =
    "ssl.keystore.type, ssl.truststore.type, ssl.keystore.password, ssl.truststore.password";

bool is_listed(std::string_view list, std::string_view item) { return std::ranges::count(split_list(list), item) > 0; }

}  // namespace

Result<bool> TlsSettings::set(std::string_view name, std::string_view value) {
  bool is_pem = false;
  for (const PemKey& each : pem_keys) {
    if (!is_listed(each.names, name)) continue;
    is_pem = true;
    this->*each.member = {};
    if (name != "ssl.ca.location" || value != "probe") this->*each.member.*each.form = value;
  }
  if (is_pem || is_listed(store_keys, name)) return true;

  const std::string word = to_lower(value);
  const auto takes = [](std::string allowed) { return fail(ErrorCode::invalid_config, std::move(allowed)); };
  if (name == "ssl.key.password") {
    key_password = value;
  } else if (name == "ssl.endpoint.identification.algorithm") {
    if (!word.empty() && !is_listed("https, none", word))
      return takes("https, or nothing to leave host names unchecked");
    verifies_host = word == "https";
  } else if (name == "enable.ssl.certificate.verification") {
    if (!is_listed("true, false", word)) return takes("true or false");
    verifies_server = word == "true";
  } else if (name == "ssl.enabled.protocols") {
    allows_tls12 = is_listed(word, "tlsv1.2");
    allows_tls13 = is_listed(word, "tlsv1.3");
    if (!allows_tls12 && !allows_tls13) return takes("a list with TLSv1.2 or TLSv1.3");
  } else if (name == "ssl.protocol") {
    if (!is_listed("tls, tlsv1.2, tlsv1.3", word)) return takes("TLS, TLSv1.2 or TLSv1.3");
  } else {
    return false;
  }
  return true;
}

}  // namespace klog
