// Certificates for a cluster that only its owner needs to trust. Keys are P-256, which take no time to make.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace klog::devcluster {

// As PEM text. The key is in PKCS #8, which Java asks for.
struct Issued {
  std::string key, certificate;
};

Result<Issued> make_authority(const std::string& name);
// It serves a server on those hosts, and a client. `authority` has a key and a certificate.
Result<Issued> issue(const std::string& authority, const std::string& name, const std::vector<std::string>& hosts);

}  // namespace klog::devcluster
