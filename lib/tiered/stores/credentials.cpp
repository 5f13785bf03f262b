#include "tiered/stores/credentials.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "runtime/posix_disk.h"

namespace klog::tiered::stores {
namespace {

constexpr std::size_t max_credentials_file = 1 << 20;

// The values go into headers, where a line break would start another.
Result<Credentials> checked_credentials(Credentials found) {
  if (found.key_id.empty()) return fail(ErrorCode::invalid_config, "the access key id is missing");
  if (found.secret.empty()) return fail(ErrorCode::invalid_config, "the secret access key is missing");
  if (std::ranges::any_of(found.key_id + found.secret + found.token,
                          [](unsigned char c) { return c < 32 || c == 127; })) {
    return fail(ErrorCode::invalid_config, "a value has a line break or another control character");
  }
  return found;
}

// Inside a value, '#' and ';' start a comment only after a blank.
std::string_view without_ini_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool may_start = at == 0 || std::string_view{" \t]"}.contains(line[at - 1]);
    if (may_start && (line[at] == '#' || line[at] == ';')) return trim(line.substr(0, at));
  }
  return line;
}

}  // namespace

Result<Credentials> parse_credentials(std::string_view text, std::string_view profile) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::map<std::string_view, Credentials> profiles;
  Credentials* section = nullptr;
  for (const std::string_view whole : split_list(text, '\n')) {
    const std::string_view line = without_ini_comment(whole);
    if (line.starts_with('[')) {
      section = line.ends_with(']') ? &profiles[trim(line.substr(1, line.size() - 2))] : nullptr;
    } else if (const std::size_t equals = line.find('='); section && equals != std::string_view::npos) {
      const std::string name = to_lower(trim(line.substr(0, equals)));
      const std::string_view value = trim(line.substr(equals + 1));
      if (name == "aws_access_key_id") section->key_id = value;
      if (name == "aws_secret_access_key") section->secret = value;
      if (name == "aws_session_token") section->token = value;
    }
  }
  // To AWS's tools, names that differ in case are two profiles.
  if (profiles.contains(profile)) return checked_credentials(profiles[profile]);
  for (const auto& [name, found] : profiles) {
    if (to_lower(name) == to_lower(profile)) return checked_credentials(found);
  }
  return fail(ErrorCode::invalid_config, "there is no such profile");
}

Result<std::unique_ptr<CredentialSource>> CredentialSource::find(const Environment& environment) {
  auto source = std::make_unique<CredentialSource>();
  const Credentials variables{.key_id = environment("AWS_ACCESS_KEY_ID"),
                              .secret = environment("AWS_SECRET_ACCESS_KEY"),
                              .token = environment("AWS_SESSION_TOKEN")};
  if (variables.key_id.empty() && variables.secret.empty()) {
    const std::string home = environment("HOME");
    source->path_ = environment("AWS_SHARED_CREDENTIALS_FILE");
    if (source->path_.empty()) source->path_ = "~/.aws/credentials";
    if (source->path_.starts_with("~/") && !home.empty()) source->path_.replace(0, 1, home);
    source->profile_ = environment("AWS_PROFILE");
    if (source->profile_.empty()) source->profile_ = "default";
  }
  auto found = source->path_.empty() ? checked_credentials(variables) : source->read_profile();
  if (!found) {
    return fail(ErrorCode::invalid_config,
                fmt::format("no credentials for S3 in {}: {}", source->origin(), found.error().cause),
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or else put aws_access_key_id and "
                "aws_secret_access_key into the shared credentials file");
  }
  source->last_good_ = *std::move(found);
  return source;
}

Credentials CredentialSource::current() {
  const std::lock_guard lock{mutex_};
  if (!path_.empty()) last_good_ = read_profile().value_or(last_good_);
  return last_good_;
}

std::string CredentialSource::origin() const {
  if (path_.empty()) return "the AWS_* variables";
  return fmt::format("profile {} of {}", quote(profile_), printable(path_));
}

Result<Credentials> CredentialSource::read_profile() const {
  const auto file = KLOG_TRY(PosixDisk{}.open(path_, Disk::Open::read_only));
  const std::uint64_t size = file->size();
  if (size > max_credentials_file) return fail(ErrorCode::invalid_config, "the file is larger than 1 MiB");
  const Bytes text = KLOG_TRY(file->read_exactly(0, size));
  return parse_credentials(text.view(), profile_);
}

}  // namespace klog::tiered::stores
