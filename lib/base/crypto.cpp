#include "base/crypto.h"

#include "base/openssl.h"

namespace klog {

std::string sha256(std::string_view bytes) {
  std::string digest(32, '\0');
  const int done = openssl().EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()),
                                        nullptr, openssl().EVP_sha256(), nullptr);
  KLOG_ASSERT(done == 1);
  return digest;
}

}  // namespace klog
