#include "base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <unistd.h>

#include "base/assert.h"

namespace klog {
namespace {

const EVP_MD* method_of(Hash hash) { return hash == Hash::sha256 ? EVP_sha256() : EVP_sha512(); }
const unsigned char* octets(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
int length_of(std::string_view bytes) { return static_cast<int>(bytes.size()); }

// `fill` fails only for lack of memory.
std::string filled(std::size_t size, auto fill) {
  std::string bytes(size, '\0');
  const bool done = fill(reinterpret_cast<unsigned char*>(bytes.data()));
  KLOG_ASSERT(done);
  return bytes;
}

}  // namespace

std::string digest(Hash hash, std::string_view bytes) {
  return filled(size_of(hash), [&](unsigned char* out) {
    return EVP_Digest(bytes.data(), bytes.size(), out, nullptr, method_of(hash), nullptr) == 1;
  });
}

std::string hmac(Hash hash, std::string_view key, std::string_view bytes) {
  return filled(size_of(hash), [&](unsigned char* out) {
    return HMAC(method_of(hash), key.empty() ? "" : key.data(), length_of(key), octets(bytes), bytes.size(), out,
                nullptr) != nullptr;
  });
}

std::string pbkdf2(Hash hash, std::string_view password, std::string_view salt, std::int32_t iterations) {
  return filled(size_of(hash), [&](unsigned char* out) {
    return PKCS5_PBKDF2_HMAC(password.data(), length_of(password), octets(salt), length_of(salt), iterations,
                             method_of(hash), static_cast<int>(size_of(hash)), out) == 1;
  });
}

std::string secret_bytes(std::size_t count) {
  return filled(count, [&](unsigned char* out) { return ::getentropy(out, count) == 0; });
}

bool same_secret(std::string_view one, std::string_view other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace klog
