#include "security/sasl.h"

#include "base/base64.h"
#include "base/strings.h"

namespace klog::security {
namespace {

// A server that asks for more could keep a client busy for as long as it likes.
constexpr std::int32_t most_iterations_for_a_client = 1'000'000;

std::unexpected<Error> failed_login(std::string_view cause) {
  return fail(ErrorCode::sasl_authentication_failed, std::string{cause});
}

// Takes what comes before the next separator, or all that is left.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view item = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(item.size() + 1, text.size()));
  return item;
}

// The value of the next "k=value". Empty if that has another key.
std::string_view take_attribute(std::string_view& text, char key) {
  const std::string_view item = take_until(text, ',');
  return item.size() > 2 && item[0] == key && item[1] == '=' ? item.substr(2) : std::string_view{};
}

std::string escape_name(std::string_view name) {
  std::string escaped;
  for (const char c : name) escaped += c == '=' ? "=3D" : c == ',' ? "=2C" : std::string{c};
  return escaped;
}

// Empty if it is malformed.
std::string unescape_name(std::string_view escaped) {
  std::string name;
  for (; !escaped.empty(); escaped.remove_prefix(escaped[0] == '=' ? 3 : 1)) {
    if (escaped[0] == '=' && !escaped.starts_with("=3D") && !escaped.starts_with("=2C")) return {};
    name += escaped.starts_with("=2C") ? ',' : escaped[0];
  }
  return name;
}

std::string masked(std::string bytes, std::string_view mask) {
  for (std::size_t i = 0; i < std::min(bytes.size(), mask.size()); ++i)
    bytes[i] = static_cast<char>(bytes[i] ^ mask[i]);
  return bytes;
}

}  // namespace

std::string fresh_sasl_nonce() { return encode_base64(secret_bytes(24)); }

std::string plain_token(const Login& login) { return '\0' + login.user + '\0' + login.password; }

Result<Login> parse_plain_token(std::string_view token) {
  const std::string_view acting_as = take_until(token, '\0'), user = take_until(token, '\0');
  if (user.empty() || token.empty() || token.contains('\0')) return failed_login("the token of PLAIN is malformed");
  if (!acting_as.empty() && acting_as != user) return failed_login("no user can act as another");
  return Login{std::string{user}, std::string{token}};
}

ScramClient::ScramClient(ScramMechanism mechanism, Login login, std::string nonce)
    : mechanism_{mechanism},
      password_{std::move(login.password)},
      nonce_{std::move(nonce)},
      opening_{fmt::format("n={},r={}", escape_name(login.user), nonce_)} {}

Result<std::string> ScramClient::prove(std::string_view challenge) {
  std::string_view rest = challenge;
  const std::string_view nonce = take_attribute(rest, 'r');
  const std::string salt = decode_base64(take_attribute(rest, 's')).value_or("");
  const std::int32_t iterations = parse_integer<std::int32_t>(take_attribute(rest, 'i')).value_or(0);
  if (!nonce.starts_with(nonce_) || nonce == nonce_ || salt.empty() || iterations < min_iterations ||
      iterations > most_iterations_for_a_client) {
    return failed_login("the broker's SCRAM challenge is malformed");
  }
  const Hash hash = hash_of(mechanism_);
  const SaltedPassword password{mechanism_, iterations, salt, pbkdf2(hash, password_, salt, iterations)};
  const Credential credential = Credential::of(password);
  const std::string message = fmt::format("c={},r={}", encode_base64("n,,"), nonce);
  const std::string transcript = fmt::format("{},{},{}", opening_, challenge, message);
  expected_signature_ = hmac(hash, credential.server_key, transcript);
  return message + ",p=" + encode_base64(masked(password.client_key(), hmac(hash, credential.stored_key, transcript)));
}

Status ScramClient::check_closing(std::string_view closing) const {
  const std::string signature = decode_base64(take_attribute(closing, 'v')).value_or("");
  if (!signature.empty() && same_secret(signature, expected_signature_)) return {};
  return failed_login("the broker has not shown that it knows this user");
}

Result<ScramServer> ScramServer::open(std::string_view opening) {
  std::string_view rest = opening;
  const std::string_view binding = take_until(rest, ','), acting_as = take_until(rest, ',');
  ScramServer server;
  server.header_ = opening.substr(0, opening.size() - rest.size());
  server.transcript_ = rest;
  const std::string_view name = take_attribute(rest, 'n');
  server.user_ = unescape_name(name);
  server.nonce_ = take_attribute(rest, 'r');
  if ((binding != "n" && binding != "y") || server.user_.empty() || server.nonce_.empty()) {
    return failed_login("the first message of SCRAM is malformed");
  }
  if (!acting_as.empty() && acting_as != fmt::format("a={}", name)) return failed_login("no user can act as another");
  return server;
}

std::string ScramServer::challenge(Credential credential, std::string_view nonce) {
  credential_ = std::move(credential);
  nonce_ += nonce;
  std::string message = fmt::format("r={},s={},i={}", nonce_, encode_base64(credential_.salt), credential_.iterations);
  transcript_ += ',' + message;
  return message;
}

Result<std::string> ScramServer::check_proof(std::string_view message) const {
  const std::size_t proof_at = message.rfind(",p=");
  std::string_view rest = message.substr(0, proof_at);
  const std::string transcript = fmt::format("{},{}", transcript_, rest);
  // librdkafka before 2.6.1 puts its own nonce in front once more.
  if (proof_at == std::string_view::npos || decode_base64(take_attribute(rest, 'c')) != header_ ||
      !take_attribute(rest, 'r').ends_with(nonce_)) {
    return failed_login("the last message of SCRAM is malformed");
  }
  const Hash hash = hash_of(credential_.mechanism);
  const std::string key =
      masked(decode_base64(message.substr(proof_at + 3)).value_or(""), hmac(hash, credential_.stored_key, transcript));
  if (!same_secret(digest(hash, key), credential_.stored_key)) return failed_login(wrong_login);
  return "v=" + encode_base64(hmac(hash, credential_.server_key, transcript));
}

}  // namespace klog::security
