#pragma once

#include <string>
#include <string_view>

#include "tiered/stores/http.h"

namespace klog::tiered::stores {

// Why a request to S3 failed. The cause and the fix are printable, short, and free of secrets.
struct Diagnosis {
  std::string code;  // S3's, such as NoSuchKey, if it gave one.
  std::string cause, fix;
  bool is_transient = false;
};

// `origin` says where the credentials that signed the request came from.
Diagnosis diagnose(const HttpResponse& response, const Credentials& credentials, std::string_view origin);

}  // namespace klog::tiered::stores
