#include "config/security.h"

#include <algorithm>

#include "base/strings.h"
#include "config/tables.h"

namespace klog::config {
namespace {

bool is_for_listeners(const Setting& setting) {
  return setting.name.starts_with("ssl.") || setting.name == "sasl.enabled.mechanisms";
}

const std::string* own_value(const BrokerConfig& config, const std::string& listener, std::string_view name) {
  const auto found = config.listeners_own.find(fmt::format("{}{}.{}", listener_prefix, to_lower(listener), name));
  return found == config.listeners_own.end() ? nullptr : &found->second;
}

std::string_view value_for(const BrokerConfig& config, const std::string& listener, std::string_view name) {
  const std::string* own = own_value(config, listener, name);
  return own != nullptr ? *own : config.text_of(name);
}

bool is_protocol(std::string_view word) {
  return word == "PLAINTEXT" || word == "SSL" || word == "SASL_PLAINTEXT" || word == "SASL_SSL";
}

// By listener.
Result<std::map<std::string, std::string>> protocol_map(const BrokerConfig& config) {
  std::map<std::string, std::string> protocols;
  for (const std::string_view item : split_list(config.text_of("listener.security.protocol.map"))) {
    const auto parts = split_list(item, ':');
    if (parts.size() != 2) {
      return fail(ErrorCode::invalid_config, fmt::format("listener.security.protocol.map cannot hold {}", quote(item)),
                  "write each item like CLIENTS:SASL_SSL");
    }
    protocols[to_upper(parts[0])] = to_upper(parts[1]);
  }
  return protocols;
}

Result<std::string> protocol_of(const BrokerConfig& config, const std::string& listener) {
  auto protocols = KLOG_TRY(protocol_map(config));
  protocols.emplace(listener, listener == "SSL" || listener.starts_with("SASL_") ? listener : "PLAINTEXT");
  const std::string& protocol = protocols.at(listener);
  if (is_protocol(protocol)) return protocol;
  return fail(ErrorCode::invalid_config, fmt::format("the listener {} asks for {}", quote(listener), quote(protocol)),
              "the protocols are PLAINTEXT, SSL, SASL_PLAINTEXT and SASL_SSL");
}

// Those of the whole node come first, so that a listener's own text replaces a file, and the reverse.
Result<TlsSettings> tls_of(const BrokerConfig& config, const std::string& listener) {
  TlsSettings tls;
  for (const bool own : {false, true}) {
    for (const Setting& setting : security_settings()) {
      const auto shared = config.given.find(setting.name);
      const std::string* text = own                            ? own_value(config, listener, setting.name)
                                : shared == config.given.end() ? nullptr
                                                               : &shared->second;
      const Result<bool> taken = text != nullptr ? tls.set(setting.name, *text) : false;
      if (!taken)
        return fail(ErrorCode::invalid_config, fmt::format("{} cannot be {}", setting.name, quote(*text)),
                    "it takes " + taken.error().cause);
    }
  }
  if (tls.chain.empty() || tls.key.empty()) {
    return fail(ErrorCode::invalid_config,
                fmt::format("the listener {} speaks TLS, and has no certificate and key", quote(listener)),
                "set ssl.keystore.location to a PEM file that holds both");
  }
  return tls;
}

}  // namespace

Status check_is_honoured(std::string_view name, std::string_view text) {
  if (name.ends_with("sasl.jaas.config") && text.contains("user_")) {
    return fail(ErrorCode::invalid_config,
                fmt::format("{} lists passwords, which klog keeps only hashed", printable(name)),
                "put what `klog users hash NAME` prints in its place");
  }
  const bool is_plugin =
      name.ends_with("principal.builder.class") || name.ends_with("sasl.server.callback.handler.class");
  if (!is_plugin || text.starts_with("org.apache.kafka.") || text.empty()) return {};
  return fail(ErrorCode::invalid_config, fmt::format("{} names a Java class, which klog cannot run", printable(name)),
              "remove it");
}

Status apply_listener_setting(BrokerConfig& config, std::string_view name, std::string_view text) {
  const std::size_t dot = name.find('.', listener_prefix.size());
  const auto found = find_broker_setting(dot == std::string_view::npos ? name : name.substr(dot + 1));
  if (found && is_for_listeners(**found)) {
    const Value value = KLOG_TRY((*found)->parse(printable(name), text));
    config.listeners_own[to_lower(name)] = value.text;
  } else {
    config.warnings.push_back(fmt::format("{} is a Kafka setting that has no effect in klog", printable(name)));
  }
  return {};
}

Result<ListenerSecurity> security_of(const BrokerConfig& config, const std::string& listener) {
  const std::string protocol = KLOG_TRY(protocol_of(config, listener));
  ListenerSecurity security{.principal_rules = std::string{value_for(config, listener, "ssl.principal.mapping.rules")}};
  if (protocol.starts_with("SASL_")) {
    const std::string names = to_upper(value_for(config, listener, "sasl.enabled.mechanisms"));
    for (const std::string_view name : split_list(names)) {
      if (name != "PLAIN" && name != "SCRAM-SHA-256" && name != "SCRAM-SHA-512") {
        return fail(ErrorCode::invalid_config, fmt::format("sasl.enabled.mechanisms cannot hold {}", quote(name)),
                    "klog has PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512");
      }
      security.sasl_mechanisms.emplace_back(name);
    }
    if (security.sasl_mechanisms.empty()) {
      return fail(ErrorCode::invalid_config, fmt::format("nobody could log in to the listener {}", quote(listener)),
                  "name a mechanism in sasl.enabled.mechanisms");
    }
  }
  if (!protocol.ends_with("SSL")) return security;
  security.tls = KLOG_TRY(tls_of(config, listener));
  // As in Kafka, a listener with SASL asks for certificates only by a setting of its own.
  if (protocol == "SSL" || own_value(config, listener, "ssl.client.auth") != nullptr) {
    const Value choice =
        *(*find_broker_setting("ssl.client.auth"))->parse({}, value_for(config, listener, "ssl.client.auth"));
    security.tls->client_auth = static_cast<TlsSettings::ClientAuth>(choice.number);
  }
  return security;
}

Status check_listener_names(BrokerConfig& config, const std::set<std::string>& listeners) {
  std::set<std::string> unmapped = listeners;
  std::optional<std::string> stray;
  const auto protocols = KLOG_TRY(protocol_map(config));
  for (const auto& [name, protocol] : protocols) {
    if (unmapped.erase(name) == 0 && !is_protocol(name) && protocol != "PLAINTEXT") stray = name;
  }
  if (const auto open = std::ranges::find_if_not(unmapped, is_protocol); stray && open != unmapped.end()) {
    return fail(ErrorCode::invalid_config,
                fmt::format("listener.security.protocol.map secures {}, which is no listener, and lacks {}",
                            quote(*stray), quote(*open)),
                "use the names that are in listeners");
  }
  for (const auto& [setting, value] : config.listeners_own) {
    const std::string name =
        to_upper(setting.substr(0, setting.find('.', listener_prefix.size())).substr(listener_prefix.size()));
    if (!listeners.contains(name))
      config.warnings.push_back(fmt::format("{} has no effect, as there is no such listener", printable(setting)));
  }
  return {};
}

Status resolve_authorizer(BrokerConfig& config) {
  const std::string_view name = config.text_of("authorizer.class.name");
  config.has_authorizer = !name.empty();
  if (!config.has_authorizer) return {};
  if (name != "org.apache.kafka.metadata.authorizer.StandardAuthorizer") {
    return fail(ErrorCode::invalid_config, fmt::format("authorizer.class.name cannot be {}", quote(name)),
                "klog has only org.apache.kafka.metadata.authorizer.StandardAuthorizer");
  }
  for (const std::string_view principal : split_list(config.text_of("super.users"), ';')) {
    if (!principal.contains(':')) {
      return fail(ErrorCode::invalid_config, fmt::format("super.users cannot hold {}", quote(principal)),
                  "write it like User:admin;User:ops");
    }
    config.super_users.emplace(principal);
  }
  return {};
}

}  // namespace klog::config
