#include "security/credential.h"

#include <algorithm>

#include "base/base64.h"
#include "base/strings.h"

namespace klog::security {
namespace {

std::optional<Credential> parse_credential(std::string_view text) {
  std::string flat{text};
  std::ranges::replace(flat, '$', ':');
  const std::vector<std::string_view> parts = split_list(flat, ':');
  if (parts.size() != 5) return std::nullopt;
  const Credential credential{scram_named(parts[0]).value_or(ScramMechanism::unknown),
                              parse_integer<std::int32_t>(parts[1]).value_or(0), decode_base64(parts[2]).value_or(""),
                              decode_base64(parts[3]).value_or(""), decode_base64(parts[4]).value_or("")};
  return credential.check() ? std::optional{credential} : std::nullopt;
}

}  // namespace

std::string_view name_of(ScramMechanism mechanism) {
  if (mechanism == ScramMechanism::sha256) return "SCRAM-SHA-256";
  return mechanism == ScramMechanism::sha512 ? "SCRAM-SHA-512" : "UNKNOWN";
}

std::optional<ScramMechanism> scram_named(std::string_view name) {
  const auto* found =
      std::ranges::find_if(scram_mechanisms, [&](ScramMechanism each) { return name_of(each) == name; });
  return found == scram_mechanisms.end() ? std::nullopt : std::optional{*found};
}

SaltedPassword SaltedPassword::of(std::string_view password, ScramMechanism mechanism, std::int32_t iterations) {
  const std::string salt = secret_bytes(salt_size);
  return {mechanism, iterations, salt, pbkdf2(hash_of(mechanism), password, salt, iterations)};
}

Credential Credential::of(const SaltedPassword& password) {
  return {password.mechanism, password.iterations, password.salt,
          digest(hash_of(password.mechanism), password.client_key()), password.server_key()};
}

bool Credential::accepts(std::string_view password) const {
  const SaltedPassword tried{mechanism, iterations, salt, pbkdf2(hash_of(mechanism), password, salt, iterations)};
  return same_secret(of(tried).stored_key, stored_key);
}

Status Credential::check() const {
  if (std::ranges::count(scram_mechanisms, mechanism) == 0) {
    return fail(ErrorCode::unsupported_sasl_mechanism, "a credential is for neither SCRAM-SHA-256 nor SCRAM-SHA-512");
  }
  if (iterations < min_iterations || iterations > max_iterations) {
    return fail(ErrorCode::unacceptable_credential, fmt::format("a credential has {} iterations", iterations),
                fmt::format("use from {} to {}", min_iterations, max_iterations));
  }
  const std::size_t key_size = size_of(hash_of(mechanism));
  const bool is_whole =
      !salt.empty() && salt.size() <= 256 && stored_key.size() == key_size && server_key.size() == key_size;
  return is_whole
             ? Status{}
             : fail(ErrorCode::unacceptable_credential, "a credential needs two keys, and a salt of at most 256 bytes");
}

Status check_user_name(std::string_view name) {
  if (!name.empty() && name.size() <= max_user_name && printable(name) == name) return {};
  return fail(ErrorCode::unacceptable_credential, fmt::format("{} cannot name a user", quote(name)),
              fmt::format("use from 1 to {} bytes of text, without control characters", max_user_name));
}

std::string format_users(const Users& users) {
  std::string text;
  for (const auto& [name, credentials] : users) {
    for (const auto& [mechanism, each] : credentials) {
      text += fmt::format("{}{}:{}${}:{}${}:{}", text.empty() ? "" : ",", name, name_of(mechanism), each.iterations,
                          encode_base64(each.salt), encode_base64(each.stored_key), encode_base64(each.server_key));
    }
  }
  return text;
}

Result<Users> parse_users(std::string_view text) {
  Users users;
  for (int number = 1; const std::string_view item : split_list(text)) {
    const std::size_t name_end = item.rfind(":SCRAM-");
    const auto credential =
        name_end == std::string_view::npos ? std::nullopt : parse_credential(item.substr(name_end + 1));
    if (!credential || !check_user_name(item.substr(0, name_end))) {
      return fail(ErrorCode::invalid_config, fmt::format("item {} is not a user with a hashed password", number),
                  "make it with `klog users hash NAME`");
    }
    users[std::string{item.substr(0, name_end)}][credential->mechanism] = *credential;
    ++number;
  }
  return users;
}

Users::mapped_type credentials_for(std::string_view password) {
  Users::mapped_type credentials;
  for (const ScramMechanism mechanism : scram_mechanisms)
    credentials[mechanism] = Credential::of(SaltedPassword::of(password, mechanism));
  return credentials;
}

}  // namespace klog::security
