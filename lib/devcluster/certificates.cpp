#include "devcluster/certificates.h"

#include <fmt/ranges.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/crypto.h"
#include "base/endian.h"
#include "runtime/tls.h"

namespace klog::devcluster {
namespace {

using SigningKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using PemBuffer = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Extensions = std::vector<std::pair<int, std::string>>;

constexpr long a_day = 86'400, days_valid = 3650;

std::string pem_of(auto write) {
  const PemBuffer buffer{BIO_new(BIO_s_mem()), BIO_free};
  write(buffer.get());
  char* bytes = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(buffer.get(), &bytes));
  return {bytes, size};
}

// Without an issuer it signs itself.
Result<Issued> sign(const std::string& name, const Extensions& extensions, X509* issuer, EVP_PKEY* issuers_key) {
  const SigningKey key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  const Certificate owned{X509_new(), X509_free};
  X509* const made = owned.get();
  X509* const signer = issuer != nullptr ? issuer : made;
  bool done =
      key && made != nullptr && X509_set_version(made, X509_VERSION_3) == 1 && X509_set_pubkey(made, key.get()) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), load_big<std::uint64_t>(secret_bytes(8).data())) == 1 &&
      X509_gmtime_adj(X509_getm_notBefore(made), -a_day) != nullptr &&
      X509_gmtime_adj(X509_getm_notAfter(made), days_valid * a_day) != nullptr &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_UTF8,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
      X509_set_issuer_name(made, X509_get_subject_name(signer)) == 1;
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer, made, nullptr, nullptr, 0);
  for (const auto& [kind, text] : extensions) {
    X509_EXTENSION* const extension = done ? X509V3_EXT_conf_nid(nullptr, &context, kind, text.c_str()) : nullptr;
    done = extension != nullptr && X509_add_ext(made, extension, -1) == 1;
    X509_EXTENSION_free(extension);
  }
  if (!done || X509_sign(made, issuers_key != nullptr ? issuers_key : key.get(), EVP_sha256()) == 0) {
    return fail(ErrorCode::io_error, fmt::format("cannot make a certificate: {}", take_openssl_error()));
  }
  return Issued{
      pem_of([&](BIO* out) { PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr); }),
      pem_of([&](BIO* out) { PEM_write_bio_X509(out, made); })};
}

}  // namespace

Result<Issued> make_authority(const std::string& name) {
  return sign(name,
              {{NID_basic_constraints, "critical,CA:TRUE"},
               {NID_key_usage, "critical,keyCertSign"},
               {NID_subject_key_identifier, "hash"}},
              nullptr, nullptr);
}

Result<Issued> issue(const std::string& authority, const std::string& name, const std::vector<std::string>& hosts) {
  const auto reader = [&] {
    return PemBuffer{BIO_new_mem_buf(authority.data(), static_cast<int>(authority.size())), BIO_free};
  };
  const Certificate issuer{PEM_read_bio_X509(reader().get(), nullptr, nullptr, nullptr), X509_free};
  std::string no_password;
  const SigningKey key{PEM_read_bio_PrivateKey(reader().get(), nullptr, nullptr, no_password.data()), EVP_PKEY_free};
  if (!issuer || !key) {
    return fail(ErrorCode::corrupt_message,
                fmt::format("the dev cluster's certificate authority is damaged: {}", take_openssl_error()),
                "delete its dev-cluster.secrets");
  }
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    const std::unique_ptr<ASN1_OCTET_STRING, decltype(&ASN1_OCTET_STRING_free)> number{a2i_IPADDRESS(host.c_str()),
                                                                                       ASN1_OCTET_STRING_free};
    names.push_back((number ? "IP:" : "DNS:") + host);
  }
  Extensions extensions{{NID_ext_key_usage, "serverAuth,clientAuth"}, {NID_authority_key_identifier, "keyid"}};
  if (!names.empty()) extensions.emplace_back(NID_subject_alt_name, fmt::format("{}", fmt::join(names, ",")));
  return sign(name, extensions, issuer.get(), key.get());
}

}  // namespace klog::devcluster
