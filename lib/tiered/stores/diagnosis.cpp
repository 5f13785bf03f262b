#include "tiered/stores/diagnosis.h"

#include <algorithm>

#include "base/strings.h"
#include "tiered/stores/stores.h"
#include "tiered/stores/xml.h"

namespace klog::tiered::stores {
namespace {

template <class T>
bool is_one_of(const T& value, std::initializer_list<std::type_identity_t<T>> values) {
  return std::ranges::find(values, value) != values.end();
}

// Servers echo requests in their errors. The signature is not known here, and a secret may come back encoded or in
// part, so every long run of base64 goes too.
std::string scrubbed(std::string_view text, const Credentials& credentials) {
  constexpr std::size_t suspicious_run = 32, longest = 300;
  constexpr std::string_view hidden = "[hidden]";
  const auto secret_at = [&credentials](std::string_view rest) {
    std::size_t length = 0;
    while (length < rest.size() && is_made_of(rest.substr(length, 1), "+/=%")) ++length;
    if (length < suspicious_run) length = 0;
    for (const std::string* secret : {&credentials.secret, &credentials.token}) {
      if (rest.starts_with(*secret)) length = std::max(length, secret->size());
    }
    return length;
  };
  std::string clean;
  std::string_view rest = trim(text);
  while (!rest.empty() && clean.size() < longest) {
    const std::size_t length = secret_at(rest);
    clean += length > 0 ? hidden : rest.substr(0, 1);
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  if (clean.ends_with('.')) clean.pop_back();
  return printable(clean) + (rest.empty() ? "" : "...");
}

Diagnosis diagnose_transfer(CURLcode outcome, std::string cause) {
  switch (outcome) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return {.cause = "the server's certificate is not trusted: " + cause,
              .fix =
                  "name its authority in remote.storage.s3.ca.file, and a host that it is for in "
                  "remote.storage.s3.endpoint"};
    case CURLE_SSL_CACERT_BADFILE:
      return {.cause = cause, .fix = "set remote.storage.s3.ca.file to a file of PEM certificates"};
    case CURLE_COULDNT_RESOLVE_HOST:
      return {.cause = cause,
              .fix = "check remote.storage.s3.endpoint, remote.storage.s3.region and remote.storage.s3.path.style",
              .is_transient = true};
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
      return {
          .cause = cause, .fix = "check that the store is up, and remote.storage.s3.endpoint", .is_transient = true};
    default:
      return {.cause = cause,
              .is_transient = is_one_of(outcome, {CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_GOT_NOTHING,
                                                  CURLE_PARTIAL_FILE, CURLE_COULDNT_RESOLVE_PROXY})};
  }
}

bool is_passing(long status, std::string_view code) {
  // The last three mean that the body was damaged on its way.
  return is_one_of(status, {408, 429, 500, 502, 503, 504}) ||
         is_one_of(code, {"InternalError", "ServiceUnavailable", "SlowDown", "RequestTimeout", "OperationAborted",
                          "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch"});
}

std::string fix_for_refusal(long status, std::string_view code, std::string_view region, std::string_view origin) {
  if (code == "NoSuchBucket") return "create the bucket, or correct remote.storage.url or remote.storage.s3.path.style";
  if (code == "InvalidAccessKeyId") return fmt::format("correct the access key id in {}", origin);
  if (code == "SignatureDoesNotMatch") return fmt::format("correct the secret access key in {}", origin);
  if (is_one_of(code, {"ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired"})) {
    return fmt::format("renew the session token in {}", origin);
  }
  if (code == "RequestTimeTooSkewed") return "set this machine's clock, which must be within 15 minutes of the store's";
  if (status / 100 == 3 ||
      is_one_of(code, {"AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"})) {
    return fmt::format("set remote.storage.s3.region to {}, and check remote.storage.s3.endpoint",
                       region.empty() ? "the bucket's region" : region);
  }
  if (status == 403) return fmt::format("let the key in {} list the bucket, and get, put and delete objects", origin);
  if (code.empty()) return "check that remote.storage.s3.endpoint is an S3 server, and remote.storage.s3.path.style";
  return {};
}

}  // namespace

Diagnosis diagnose(const HttpResponse& response, const Credentials& credentials, std::string_view origin) {
  if (response.outcome != CURLE_OK) return diagnose_transfer(response.outcome, scrubbed(response.trouble, credentials));
  const auto errors = xml::elements(response.body.view(), "Error");
  const std::string_view error = errors.empty() ? std::string_view{} : errors.front();
  const std::string code = xml::text(error, "Code");
  const std::string message = scrubbed(xml::text(error, "Message"), credentials);
  std::string region = response.header("x-amz-bucket-region");
  if (region.empty()) region = xml::text(error, "Region");

  Diagnosis found{.code = code, .is_transient = is_passing(response.status, code)};
  found.cause = fmt::format("the server answered {} {}", response.status,
                            code.empty() ? "in a way S3 does not" : scrubbed(code, credentials));
  if (!message.empty()) found.cause += fmt::format(" ({})", message);
  if (!found.is_transient) found.fix = fix_for_refusal(response.status, code, scrubbed(region, credentials), origin);
  return found;
}

}  // namespace klog::tiered::stores
