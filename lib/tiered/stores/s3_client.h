#pragma once

#include <map>
#include <memory>
#include <string>

#include "tiered/object_store.h"
#include "tiered/stores/bucket.h"
#include "tiered/stores/credentials.h"
#include "tiered/stores/http.h"

namespace klog::tiered::stores {

struct Patience {
  Stall stall;
  Duration retry_for;  // No attempt starts later than this after the first.
};

struct S3Call {
  std::string_view action;  // For errors: "cannot ACTION s3://...".
  std::string method;
  std::string key;  // Or the prefix, for a listing.
  bool is_listing = false;
  std::map<std::string, std::string> query;
  std::optional<ObjectStore::Range> range;
  std::string_view body;
  std::string_view answer;  // The XML element without which a 200 is no success.
  std::size_t max_response = std::size_t{8} << 20;
  Patience patience = {.stall = {30s}, .retry_for = 45s};
};

// Makes calls to one bucket, and repeats those that fail for a passing reason.
// Threads: any, and several at once.
class S3Client {
 public:
  S3Client(const Libcurl& curl, Bucket bucket, std::unique_ptr<CredentialSource> credentials, std::string ca_file);

  // Gives a success, or the 416 of a range. A missing object or upload is `not_found`.
  Result<HttpResponse> call(const S3Call& call);
  void cancel() { http_.cancel(); }
  bool cancelled() const { return http_.cancelled(); }

  const std::string& prefix() const { return bucket_.prefix; }
  std::string name_of(std::string_view key) const;
  // For an answer that passed as a success, and is of no use.
  std::unexpected<Error> nonsense(const S3Call& call, std::string_view why) const;

 private:
  HttpRequest request_for(const S3Call& call) const;

  const Bucket bucket_;
  const std::unique_ptr<CredentialSource> credentials_;
  Http http_;
};

}  // namespace klog::tiered::stores
