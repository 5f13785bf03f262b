#include "runtime/tls.h"

#include <ctime>
#include <vector>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/strings.h"
#include "runtime/pem.h"

namespace klog {
namespace {

constexpr std::size_t max_pem_size = 4 << 20;

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

std::unexpected<Error> unusable_pem(const TlsSettings::Pem& pem, std::string_view fault, std::string fix = {}) {
  const std::string source = pem.path.empty() ? "the PEM text of an ssl. setting" : quote(pem.path);
  return fail(ErrorCode::invalid_config, fmt::format("{} {}", source, fault), std::move(fix));
}

auto reader_of(const std::string& text) {
  return std::unique_ptr<BIO, decltype(&BIO_free)>{BIO_new_mem_buf(text.data(), static_cast<int>(text.size())),
                                                   BIO_free};
}

Result<std::vector<Certificate>> parse_certificates(const TlsSettings::Pem& pem) {
  const std::string text = tidy_pem(pem.text);
  const auto reader = reader_of(text);
  std::vector<Certificate> all;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) all.emplace_back(next, X509_free);
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  const std::string why = take_openssl_error();
  if (!reached_end) return unusable_pem(pem, fmt::format("holds a damaged certificate ({})", why));
  if (all.empty()) return unusable_pem(pem, "holds no certificate", "one starts with -----BEGIN CERTIFICATE-----");
  return all;
}

Status use_identity(SSL_CTX* context, const TlsSettings& settings) {
  if (settings.chain.empty() || settings.key.empty()) {
    return fail(ErrorCode::invalid_config, "TLS needs both a certificate and its key here",
                "set ssl.keystore.location to a PEM file that holds the two");
  }
  const std::vector<Certificate> chain = KLOG_TRY(parse_certificates(settings.chain));
  const std::string text = tidy_pem(settings.key.text);
  // Without a password OpenSSL would ask for one on the terminal.
  std::string password = settings.key_password;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{
      PEM_read_bio_PrivateKey(reader_of(text).get(), nullptr, nullptr, password.data()), EVP_PKEY_free};
  ERR_clear_error();
  if (!key && text.contains("ENCRYPTED"))
    return unusable_pem(settings.key, "holds a key that cannot be decrypted", "check ssl.key.password");
  if (!key) return unusable_pem(settings.key, "holds no private key");
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    ERR_clear_error();
    return unusable_pem(settings.key, "holds a key that is not that of the first certificate",
                        "put this host's certificate before those of its authorities");
  }

  bool taken =
      SSL_CTX_use_certificate(context, chain.front().get()) == 1 && SSL_CTX_use_PrivateKey(context, key.get()) == 1;
  for (const Certificate& issuer : std::span{chain}.subspan(1))
    taken = taken && SSL_CTX_add1_chain_cert(context, issuer.get()) == 1;
  return taken ? Status{} : unusable_pem(settings.chain, fmt::format("cannot be used: {}", take_openssl_error()));
}

Status use_authorities(SSL_CTX* context, TlsContext::Role role, const TlsSettings::Pem& pem) {
  if (pem.empty() && role == TlsContext::Role::server) {
    return fail(ErrorCode::invalid_config,
                "ssl.client.auth is on, and no authority is named that signs clients' certificates",
                "set ssl.truststore.location");
  }
  if (pem.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return {};
  }
  const std::vector<Certificate> authorities = KLOG_TRY(parse_certificates(pem));
  for (const Certificate& authority : authorities)
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get());
  // As in Java, whatever is in the store is trusted, though it be no root.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  return {};
}

Timestamp end_of(const X509* certificate) {
  std::tm time{};
  ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &time);
  return Timestamp{std::int64_t{timegm(&time)} * 1000};
}

int verify_mode(TlsContext::Role role, const TlsSettings& settings) {
  using enum TlsSettings::ClientAuth;
  if (role == TlsContext::Role::client) return settings.verifies_server ? SSL_VERIFY_PEER : SSL_VERIFY_NONE;
  if (settings.client_auth == none) return SSL_VERIFY_NONE;
  return SSL_VERIFY_PEER | (settings.client_auth == required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0);
}

}  // namespace

TlsContext::TlsContext(Role role, bool verifies_host)
    : role_{role}, verifies_host_{verifies_host}, native_{SSL_CTX_new(TLS_method()), SSL_CTX_free} {}

Result<TlsSettings> TlsContext::read_files(Disk& disk, TlsSettings settings) {
  for (TlsSettings::Pem* pem : {&settings.chain, &settings.key, &settings.authorities}) {
    if (pem->path.empty()) continue;
    const auto file = disk.open(pem->path, Disk::Open::read_only);
    if (file && (*file)->size() > max_pem_size) return unusable_pem(*pem, "is too large to be a file of certificates");
    const Result<Bytes> content = file ? (*file)->read_exactly(0, (*file)->size()) : fail(file.error());
    if (!content) return fail(ErrorCode::invalid_config, printable(content.error().cause), "check the ssl. settings");
    KLOG_TRY(check_is_pem(pem->path, content->view()));
    pem->text = content->view();
  }
  return settings;
}

Result<TlsContext::Shared> TlsContext::make(Role role, const TlsSettings& settings) {
  Shared made{new TlsContext{role, settings.verifies_host}};
  SSL_CTX* const context = made->native();
  if (context == nullptr)
    return fail(ErrorCode::invalid_config, fmt::format("OpenSSL cannot start: {}", take_openssl_error()));
  SSL_CTX_set_min_proto_version(context, settings.allows_tls12 ? TLS1_2_VERSION : TLS1_3_VERSION);
  SSL_CTX_set_max_proto_version(context, settings.allows_tls13 ? TLS1_3_VERSION : TLS1_2_VERSION);
  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256");
  // Connections last, so resuming would save little, and would let a certificate outlive a reload.
  SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);

  const int mode = verify_mode(role, settings);
  SSL_CTX_set_verify(context, mode, nullptr);
  if (role == Role::server || !settings.chain.empty() || !settings.key.empty())
    KLOG_TRY(use_identity(context, settings));
  if (mode != SSL_VERIFY_NONE) KLOG_TRY(use_authorities(context, role, settings.authorities));
  return made;
}

Timestamp TlsContext::expiry() const {
  Timestamp first = end_of(SSL_CTX_get0_certificate(native()));
  STACK_OF(X509)* issuers = nullptr;
  SSL_CTX_get0_chain_certs(native(), &issuers);
  for (int i = 0; i < sk_X509_num(issuers); ++i) first = std::min(first, end_of(sk_X509_value(issuers, i)));
  return first;
}

bool TlsContext::is_for(const std::string& host) const {
  constexpr int is_no_address = -2;
  X509* const own = SSL_CTX_get0_certificate(native());
  const int as_address = X509_check_ip_asc(own, host.c_str(), 0);
  return (as_address == is_no_address ? X509_check_host(own, host.data(), host.size(), 0, nullptr) : as_address) == 1;
}

std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason was given";
}

}  // namespace klog
