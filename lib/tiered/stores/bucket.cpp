#include "tiered/stores/bucket.h"

#include "base/address.h"
#include "base/strings.h"
#include "tiered/stores/stores.h"

namespace klog::tiered::stores {
namespace {

std::unexpected<Error> bad_setting(std::string_view setting, std::string_view why, std::string fix) {
  return fail(ErrorCode::invalid_config, fmt::format("{} {}", setting, why), std::move(fix));
}

Status refuse_password(std::string_view setting, std::string_view url) {
  if (!url.contains('@')) return {};
  return bad_setting(setting, "has an '@', as if it held a user or a password",
                     "put credentials into AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or ~/.aws/credentials");
}

Result<Bucket> parse_s3_url(std::string_view url) {
  constexpr std::string_view setting = "remote.storage.url";
  KLOG_TRY(refuse_password(setting, url));
  url.remove_prefix(std::string_view{"s3://"}.size());
  while (url.ends_with('/')) url.remove_suffix(1);
  const std::string_view name = url.substr(0, url.find('/'));
  if (name.size() < 3 || name.size() > 63 || !is_made_of(name, ".-") || to_lower(name) != name || name.contains("..")) {
    return bad_setting(setting, "has no valid name of a bucket",
                       "write s3://BUCKET/PREFIX, where BUCKET is 3 to 63 lower-case letters, digits, '.' and '-'; a "
                       "host and port belong in remote.storage.s3.endpoint");
  }
  if (name == url) return Bucket{.name = std::string{name}};
  const std::string_view prefix = url.substr(name.size() + 1);
  if (!is_key(prefix)) {
    return bad_setting(setting, "has a prefix that klog cannot use",
                       "make it of letters, digits, '-', '_', '.' and '/', with no empty, '.' or '..' step");
  }
  return Bucket{.name = std::string{name}, .prefix = fmt::format("{}/", prefix)};
}

Result<std::string> choose_region(const std::string& configured, const Environment& environment) {
  const std::pair<const char*, std::string> sources[] = {{"remote.storage.s3.region", configured},
                                                         {"AWS_REGION", environment("AWS_REGION")},
                                                         {"AWS_DEFAULT_REGION", environment("AWS_DEFAULT_REGION")}};
  for (const auto& [source, region] : sources) {
    if (region.empty()) continue;
    if (region.size() <= 63 && is_made_of(region, "-_")) return region;
    return bad_setting(source, "is not the name of a region", "write one such as eu-west-1");
  }
  return "us-east-1";
}

struct Origin {
  std::string scheme, authority;
  bool is_numeric = false;
};

Origin aws_origin(std::string_view region) {
  return {"https", fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "")};
}

Result<Origin> parse_origin(std::string_view endpoint) {
  constexpr std::string_view setting = "remote.storage.s3.endpoint";
  KLOG_TRY(refuse_password(setting, endpoint));
  const std::string lower = to_lower(endpoint);
  for (const std::string scheme : {"https", "http"}) {
    if (!lower.starts_with(scheme + "://")) continue;
    std::string authority = lower.substr(scheme.size() + 3);
    while (authority.ends_with('/')) authority.pop_back();
    const auto address = Address::parse(authority, 443);
    if (!address || address->host.empty() || address->port == 0 || !is_made_of(authority, "-_.:[]")) break;
    return Origin{scheme, authority,
                  authority.starts_with('[') || address->host.find_first_not_of("0123456789.") == std::string::npos};
  }
  return bad_setting(setting, "is not the URL of a server", "write https://HOST[:PORT] or http://HOST[:PORT], no more");
}

}  // namespace

Result<Bucket> Bucket::resolve(const config::TieringConfig& config, const Environment& environment) {
  using enum config::TieringConfig::PathStyle;
  Bucket bucket = KLOG_TRY(parse_s3_url(config.url));
  bucket.region = KLOG_TRY(choose_region(config.s3_region, environment));
  const bool is_aws = config.s3_endpoint.empty();
  const Origin origin = KLOG_TRY(is_aws ? aws_origin(bucket.region) : parse_origin(config.s3_endpoint));
  // AWS's wildcard certificate covers one label, so not a bucket with dots.
  const bool in_path =
      config.s3_path_style == automatic ? !is_aws || bucket.name.contains('.') : config.s3_path_style == always;
  if (!in_path && origin.is_numeric) {
    return bad_setting("remote.storage.s3.path.style", "puts the bucket into the host name, but the endpoint has none",
                       "unset it, or give remote.storage.s3.endpoint a host name");
  }
  bucket.url = in_path ? fmt::format("{}://{}/{}/", origin.scheme, origin.authority, bucket.name)
                       : fmt::format("{}://{}.{}/", origin.scheme, bucket.name, origin.authority);
  return bucket;
}

}  // namespace klog::tiered::stores
