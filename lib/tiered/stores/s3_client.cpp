#include "tiered/stores/s3_client.h"

#include "base/strings.h"
#include "tiered/stores/diagnosis.h"
#include "tiered/stores/stores.h"
#include "tiered/stores/xml.h"

namespace klog::tiered::stores {
namespace {

constexpr int max_s3_attempts = 5;
constexpr Duration first_s3_backoff = 100ms;

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += is_made_of({&c, 1}, "-_.~") ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

// S3 sends its 200 before it has joined the parts of an upload, and an error in the body if that fails.
bool is_answered(const S3Call& call, const HttpResponse& response) {
  if (response.outcome != CURLE_OK) return false;
  if (call.range && response.status == 416) return true;
  return response.is_success() && (call.answer.empty() || !xml::elements(response.body.view(), call.answer).empty());
}

Duration backoff_after(int attempt) {
  const Duration least = first_s3_backoff * (1 << (attempt - 1));
  return least + least * static_cast<int>(random_bits() % 100) / 100;
}

}  // namespace

S3Client::S3Client(const Libcurl& curl, Bucket bucket, std::unique_ptr<CredentialSource> credentials,
                   std::string ca_file)
    : bucket_{std::move(bucket)},
      credentials_{std::move(credentials)},
      http_{curl, bucket_.region, std::move(ca_file)} {}

Result<HttpResponse> S3Client::call(const S3Call& call) {
  KLOG_TRY(call.is_listing ? check_prefix(call.key) : check_key(call.key));
  const HttpRequest request = request_for(call);
  const Instant last_start = std::chrono::steady_clock::now() + call.patience.retry_for;
  for (int attempt = 1;; ++attempt) {
    const Credentials used = credentials_->current();
    HttpResponse response = http_.send(request, used);
    if (is_answered(call, response)) return response;

    Diagnosis found = diagnose(response, used, credentials_->origin());
    const bool were_rotated = (response.status == 400 || response.status == 403) && credentials_->current() != used;
    const Duration backoff = backoff_after(attempt);
    const bool may_retry = attempt < max_s3_attempts && std::chrono::steady_clock::now() + backoff < last_start;
    if (!may_retry || !(found.is_transient || were_rotated)) {
      // Any other 404 is of a wrong bucket or server, and says nothing about the object.
      const bool is_missing = !call.is_listing && (found.code == "NoSuchKey" || found.code == "NoSuchUpload");
      return fail(is_missing ? ErrorCode::not_found : ErrorCode::store_unavailable,
                  fmt::format("cannot {} {}: {}", call.action, name_of(call.key), found.cause), std::move(found.fix));
    }
    http_.pause(backoff);
  }
}

std::string S3Client::name_of(std::string_view key) const {
  return fmt::format("s3://{}/{}{}", bucket_.name, bucket_.prefix, key);
}

std::unexpected<Error> S3Client::nonsense(const S3Call& call, std::string_view why) const {
  return fail(ErrorCode::store_unavailable, fmt::format("cannot {} {}: {}", call.action, name_of(call.key), why),
              "check that remote.storage.s3.endpoint is an S3 server");
}

// The query is as the signature has it: sorted, escaped in upper case, and with '=' even before an empty value.
HttpRequest S3Client::request_for(const S3Call& call) const {
  HttpRequest request{.method = call.method,
                      .url = call.is_listing ? bucket_.url : bucket_.url + bucket_.prefix + call.key,
                      .body = call.body,
                      .max_response = call.max_response,
                      .stall = call.patience.stall};
  char separator = '?';
  for (const auto& [name, value] : call.query) {
    request.url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, percent_encoded(value));
  }
  if (const auto& range = call.range) {
    request.headers.push_back(fmt::format("range: bytes={}-{}", range->position, range->position + range->length - 1));
  }
  return request;
}

}  // namespace klog::tiered::stores
