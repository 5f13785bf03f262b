#include "runtime/posix/tls_session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace klog::posix {
namespace {

using namespace std::string_view_literals;

// OpenSSL hangs up on plaintext without a word. This is the fatal alert "protocol version", as Java would send one.
constexpr std::string_view alert_for_plaintext = "\x15\x03\x03\x00\x02\x02\x46"sv;

}  // namespace

BIO* TlsSession::make_bio(TlsSession& session) {
  static BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "klog");
    BIO_meth_set_read_ex(made, [](BIO* bio, char* into, std::size_t room, std::size_t* count) {
      std::string_view& input = static_cast<TlsSession*>(BIO_get_data(bio))->input_;
      *count = input.copy(into, room);
      input.remove_prefix(*count);
      BIO_clear_retry_flags(bio);
      if (*count == 0) BIO_set_retry_read(bio);
      return *count > 0 ? 1 : 0;
    });
    BIO_meth_set_write_ex(made, [](BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
      static_cast<TlsSession*>(BIO_get_data(bio))->output_.append(bytes, *count = size);
      return 1;
    });
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  BIO* bio = BIO_new(method);
  BIO_set_data(bio, &session);
  BIO_set_init(bio, 1);
  return bio;
}

TlsSession::TlsSession(TlsContext::Shared context, std::string host)
    : context_{std::move(context)}, host_{std::move(host)}, ssl_{SSL_new(context_->native()), SSL_free} {
  SSL* const ssl = ssl_.get();
  KLOG_ASSERT(ssl != nullptr);
  BIO* const bio = make_bio(*this);
  SSL_set_bio(ssl, bio, bio);
  if (context_->role() == TlsContext::Role::server) {
    SSL_set_accept_state(ssl);
    return;
  }
  ASN1_OCTET_STRING* const number = a2i_IPADDRESS(host_.c_str());
  if (!host_.empty() && number == nullptr) SSL_set_tlsext_host_name(ssl, host_.c_str());
  if (!host_.empty() && context_->verifies_host()) {
    X509_VERIFY_PARAM* const rules = SSL_get0_param(ssl);
    const int set = number != nullptr ? X509_VERIFY_PARAM_set1_ip_asc(rules, host_.c_str())
                                      : X509_VERIFY_PARAM_set1_host(rules, host_.c_str(), 0);
    KLOG_ASSERT(set == 1);
  }
  ASN1_OCTET_STRING_free(number);
  SSL_connect(ssl);
  ERR_clear_error();
}

std::string TlsSession::peer_subject() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  if (certificate == nullptr || SSL_get_verify_result(ssl_.get()) != X509_V_OK) return {};
  const std::unique_ptr<BIO, decltype(&BIO_free)> text{BIO_new(BIO_s_mem()), BIO_free};
  X509_NAME_print_ex(text.get(), X509_get_subject_name(certificate), 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  char* bytes = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(text.get(), &bytes));
  return size == 0 ? "" : std::string{bytes, size};
}

Result<std::size_t> TlsSession::decrypt(std::string_view cipher, std::span<char> first, std::span<char> second) {
  if (!std::exchange(has_heard_, true) && !starts_like_tls(cipher)) {
    output_ += alert_for_plaintext;
    return fail(ErrorCode::tls_failed, "speaks plaintext, and this end speaks TLS");
  }
  input_ = cipher;
  std::size_t total = 0;
  for (std::size_t count = 0;; total += count) {
    const std::span<char> room = total < first.size() ? first.subspan(total) : second.subspan(total - first.size());
    KLOG_ASSERT(!room.empty(), total);
    if (SSL_read_ex(ssl_.get(), room.data(), room.size(), &count) != 1) break;
  }
  input_ = {};
  // The peer's last word needs no answer, and its close follows.
  if (const int why = SSL_get_error(ssl_.get(), 0); why != SSL_ERROR_WANT_READ && why != SSL_ERROR_ZERO_RETURN)
    return fail(failure());
  established_ = established_ || SSL_is_init_finished(ssl_.get()) == 1;
  return total;
}

Status TlsSession::encrypt(std::string_view plain) {
  output_.reserve(output_.size() + plain.size() + plain.size() / 256 + 64);
  std::size_t count = 0;
  return SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) == 1 ? Status{} : fail(failure());
}

void TlsSession::consume_output(std::size_t count) {
  output_sent_ += count;
  if (output_sent_ < output_.size()) return;
  std::string{}.swap(output_);
  output_sent_ = 0;
}

Error TlsSession::failure() {
  const bool is_client = context_->role() == TlsContext::Role::client;
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string words = take_openssl_error();
  const long verdict = SSL_get_verify_result(ssl_.get());
  const auto error = [&](std::string cause, const char* fix) {
    return Error{ErrorCode::tls_failed, std::move(cause), is_client ? fix : ""};
  };
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED &&
      (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)) {
    return error(fmt::format("has a certificate that is not for {}", host_),
                 "connect by a name that the certificate has, or issue one with this name");
  }
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    const bool is_untimely = verdict == X509_V_ERR_CERT_HAS_EXPIRED || verdict == X509_V_ERR_CERT_NOT_YET_VALID;
    return error(
        fmt::format("has a certificate that is not trusted ({})", X509_verify_cert_error_string(verdict)),
        is_untimely ? "renew it, or check this machine's clock" : "name its authority with ssl.truststore.location");
  }
  if (reason == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED || reason == SSL_R_SSLV3_ALERT_BAD_CERTIFICATE ||
      reason == SSL_R_TLSV1_ALERT_UNKNOWN_CA || reason == SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN ||
      reason == SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED) {
    return error(fmt::format("wants a certificate that it trusts ({})", words),
                 "name one, with its key, in ssl.keystore.location");
  }
  return error(fmt::format("failed at TLS ({})", words), "");
}

}  // namespace klog::posix
