#include "devcluster/secrets.h"

#include <algorithm>

#include <sys/stat.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/strings.h"
#include "config/endpoints.h"
#include "devcluster/certificates.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

constexpr const char* first_user = "admin";
// A user of its own, so that the dev cluster goes on working when that one gets another password.
constexpr const char* supervisor_user = "klog-dev-cluster";

std::string secret_path(const Layout& layout, std::string_view name) {
  return fmt::format("{}/{}", layout.secrets(), name);
}

Result<std::string> read_secret(const Layout& layout, std::string_view name) {
  const Bytes content = KLOG_TRY(PosixDisk{}.read_file(secret_path(layout, name)));
  return std::string{trim(content.view())};
}

Status write_secret(const Layout& layout, std::string_view name, std::string_view content) {
  return PosixDisk{}.replace_file(secret_path(layout, name), content);
}

// Letters and digits, which need no quotes anywhere.
std::string fresh_password() {
  std::string text = encode_base64(secret_bytes(24));
  std::ranges::replace_if(text, [](char c) { return c == '+' || c == '/'; }, 'x');
  return text;
}

std::vector<std::string> certified_hosts(const Layout& layout) {
  std::array<char, 256> own{};
  ::gethostname(own.data(), own.size() - 1);
  std::vector<std::string> hosts{"localhost", "127.0.0.1", "::1", "host.docker.internal"};
  for (const std::string& host : {std::string{own.data()}, layout.listen_host, layout.advertised_host}) {
    if (!config::is_wildcard(host) && std::ranges::count(hosts, host) == 0) hosts.push_back(host);
  }
  return hosts;
}

Status make_certificates(const Layout& layout) {
  if (!path_exists(secret_path(layout, "authority.pem"))) {
    const Issued authority = KLOG_TRY(make_authority("klog dev cluster"));
    KLOG_TRY(write_secret(layout, "ca.pem", authority.certificate));
    KLOG_TRY(write_secret(layout, "authority.pem", authority.key + authority.certificate));
  }
  const std::string authority = KLOG_TRY(read_secret(layout, "authority.pem"));
  const Issued broker = KLOG_TRY(issue(authority, "klog", certified_hosts(layout)));
  const Issued client = KLOG_TRY(issue(authority, first_user, {}));
  KLOG_TRY(write_secret(layout, "broker.pem", broker.key + broker.certificate));
  return write_secret(layout, "client.pem", client.key + client.certificate);
}

Status make_first_user(const Layout& layout) {
  if (path_exists(secret_path(layout, "users"))) return {};
  const std::string password = fresh_password();
  KLOG_TRY(write_secret(layout, "password", password + '\n'));
  const auto credentials = security::credentials_for(password);
  return write_secret(layout, "users",
                      security::format_users({{first_user, credentials}, {supervisor_user, credentials}}) + '\n');
}

config::Properties in_javas_spelling(const config::Properties& keys) {
  config::Properties java;
  for (const auto& [name, value] : keys) {
    if (name == "security.protocol" || name == "sasl.mechanism") java[name] = value;
    if (name == "ssl.ca.location") java.insert({{"ssl.truststore.type", "PEM"}, {"ssl.truststore.location", value}});
    if (name == "ssl.key.location") java.insert({{"ssl.keystore.type", "PEM"}, {"ssl.keystore.location", value}});
    if (name != "sasl.password") continue;
    const char* module =
        keys.at("sasl.mechanism") == security::plain_mechanism ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
    java["sasl.jaas.config"] = fmt::format(
        R"(org.apache.kafka.common.security.{} required username="{}" password="{}";)", module, first_user, value);
  }
  return java;
}

void append_to_list(std::string& list, char separator, std::string_view item) {
  list += list.empty() ? std::string{item} : separator + std::string{item};
}

}  // namespace

Status make_secrets(const Layout& layout) {
  if (!layout.is_secured()) return {};
  if (::mkdir(layout.secrets().c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return system_failure("create " + layout.secrets());
  if (!path_exists(secret_path(layout, "peer.secret")))
    KLOG_TRY(write_secret(layout, "peer.secret", fresh_password() + '\n'));
  if (layout.tls) KLOG_TRY(make_certificates(layout));
  if (layout.sasl) KLOG_TRY(make_first_user(layout));

  const config::Properties keys = KLOG_TRY(client_security_keys(layout));
  std::string unescaped;  // librdkafka's tools know no escapes.
  for (const auto& [name, value] : keys) unescaped += fmt::format("{}={}\n", name, value);
  KLOG_TRY(write_secret(layout, "librdkafka.properties", unescaped));
  return write_secret(layout, "client.properties", config::format_properties(in_javas_spelling(keys)));
}

void add_security(const Layout& layout, config::Properties& properties) {
  if (layout.is_secured()) properties.emplace("peer.secret.file", secret_path(layout, "peer.secret"));
  if (layout.tls) {
    properties.insert({{"ssl.keystore.location", secret_path(layout, "broker.pem")},
                       {"ssl.truststore.location", secret_path(layout, "ca.pem")},
                       {"ssl.client.auth", "requested"},
                       {"ssl.principal.mapping.rules", "RULE:^CN=([^,]*)$/$1/,DEFAULT"}});
  }
  if (properties.contains("authorizer.class.name"))
    append_to_list(
        properties["super.users"], ';',
        layout.is_secured() ? fmt::format("User:{};User:{}", first_user, supervisor_user) : "User:ANONYMOUS");
}

Status add_first_user(const Layout& layout, config::Properties& properties) {
  if (!layout.sasl) return {};
  const std::string users = KLOG_TRY(read_secret(layout, "users"));
  append_to_list(properties["sasl.static.users"], ',', users);
  return {};
}

Result<config::Properties> client_security_keys(const Layout& layout) {
  if (!layout.is_secured()) return config::Properties{};
  config::Properties keys{{"security.protocol", std::string{layout.protocol()}}};
  if (layout.tls) keys["ssl.ca.location"] = secret_path(layout, "ca.pem");
  if (!layout.sasl) {
    keys["ssl.certificate.location"] = keys["ssl.key.location"] = secret_path(layout, "client.pem");
    return keys;
  }
  const std::string password = KLOG_TRY(read_secret(layout, "password"));
  const auto enabled = layout.settings.find("sasl.enabled.mechanisms");
  const std::vector<std::string_view> mechanisms =
      split_list(enabled != layout.settings.end() ? std::string_view{enabled->second} : "");
  keys.insert({{"sasl.mechanism", mechanisms.empty() ? "SCRAM-SHA-512" : to_upper(mechanisms.front())},
               {"sasl.username", first_user},
               {"sasl.password", password}});
  return keys;
}

Result<client::Security> local_security(const Layout& layout) {
  const config::Properties keys = KLOG_TRY(client_security_keys(layout));
  client::Security security;
  for (const auto& [name, value] : keys) KLOG_TRY(security.set(name, value));
  if (layout.sasl) security.login.user = supervisor_user;
  KLOG_TRY(security.load());
  return security;
}

Result<Variables> security_variables(const Layout& layout) {
  const config::Properties keys = KLOG_TRY(client_security_keys(layout));
  Variables variables;
  for (const auto& [name, value] : keys) {
    std::string variable = "KAFKA_" + to_upper(name);
    std::ranges::replace(variable, '.', '_');
    variables.emplace_back(std::move(variable), value);
  }
  if (layout.is_secured()) variables.emplace_back("KAFKA_CLIENT_CONFIG", secret_path(layout, "client.properties"));
  return variables;
}

}  // namespace klog::devcluster
