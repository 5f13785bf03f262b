#include "config/endpoints.h"

#include <algorithm>

#include "base/strings.h"
#include "config/security.h"

namespace klog::config {
namespace {

using NamedAddresses = std::vector<std::pair<std::string, Address>>;

std::unexpected<Error> contradiction(std::string cause, std::string fix) {
  return fail(ErrorCode::invalid_config, std::move(cause), std::move(fix));
}

// A list of NAME`separator`HOST:PORT, with names in upper case.
Result<NamedAddresses> parse_named(const BrokerConfig& config, std::string_view setting, std::string_view separator,
                                   std::string_view example) {
  NamedAddresses entries;
  for (const std::string_view item : split_list(config.text_of(setting))) {
    const std::size_t end = item.find(separator);
    const bool named = end != 0 && end != std::string_view::npos;
    const auto address = Address::parse(named ? item.substr(end + separator.size()) : "");
    if (!address) {
      return contradiction(fmt::format("{} cannot hold {}", setting, quote(item)),
                           fmt::format("write each item like {}", example));
    }
    std::string name = to_upper(trim(item.substr(0, end)));
    if (std::ranges::count(entries, name, &NamedAddresses::value_type::first) > 0) {
      return contradiction(fmt::format("{} names {} twice", setting, quote(name)), "remove one of them");
    }
    entries.emplace_back(std::move(name), *address);
  }
  return entries;
}

// A certificate shows no more than that an authority has signed it, and it may sign those of clients too.
Status resolve_peer_security(BrokerConfig& config, const std::string& listener) {
  const ListenerSecurity security = KLOG_TRY(security_of(config, listener));
  config.peer_tls = security.tls;
  if (!config.peer_secret_file.empty() || (!security.tls && security.sasl_mechanisms.empty())) return {};
  return contradiction(
      fmt::format("the listener {} is secured, and klog's nodes know each other by a secret", quote(listener)),
      "give every node the same peer.secret.file, made with `openssl rand -hex 32`");
}

Status resolve_http(BrokerConfig& config) {
  const std::string_view text = config.text_of("http.listener");
  if (text.empty()) return {};
  const Result<Address> address = Address::parse(text);
  if (!address)
    return contradiction(fmt::format("http.listener cannot be {}", quote(text)), "write it like 127.0.0.1:9644");
  config.http_listener = *address;
  return {};
}

Status resolve_listeners(BrokerConfig& config) {
  constexpr std::string_view example = "PLAINTEXT://127.0.0.1:9092";
  const auto bound = KLOG_TRY(parse_named(config, "listeners", "://", example));
  const auto advertised = KLOG_TRY(parse_named(config, "advertised.listeners", "://", example));
  const std::string peer_names = to_upper(config.text_of("controller.listener.names"));
  const auto is_peer = [&](std::string_view name) { return std::ranges::count(split_list(peer_names), name) > 0; };

  std::optional<Address> peer;
  std::string peer_name{split_list(peer_names).empty() ? "" : split_list(peer_names).front()};
  std::set<std::string> names;
  for (const auto& [name, address] : bound) {
    names.insert(name);
    if (!is_peer(name)) {
      const Address told{.host = is_wildcard(address.host) ? "" : address.host, .port = address.port};
      ListenerSecurity security = KLOG_TRY(security_of(config, name));
      config.listeners.push_back({.name = name, .bind = address, .advertised = told, .security = std::move(security)});
    } else if (!peer) {
      peer = address;
      peer_name = name;
    }
  }
  KLOG_TRY(check_listener_names(config, names));
  KLOG_TRY(resolve_peer_security(config, peer_name));
  config.peer_listener_name = peer_name;
  for (const auto& [name, address] : advertised) {
    if (name == peer_name && !is_wildcard(address.host)) config.advertised_peer = address;
    if (is_peer(name)) continue;
    const auto listener = std::ranges::find(config.listeners, name, &ClientListener::name);
    if (listener == config.listeners.end()) {
      return contradiction(fmt::format("advertised.listeners names {}, which listeners lacks", quote(name)),
                           "use the same names in both");
    }
    listener->advertised = {.host = is_wildcard(address.host) ? "" : address.host, .port = address.port};
  }

  if (!config.is_broker) config.listeners.clear();
  if (config.is_broker && config.listeners.empty()) {
    return contradiction("listeners has no address for clients", fmt::format("add one like {}", example));
  }
  // A node that is alone has no peers to let in, wherever its clients come from.
  const bool alone = config.text_of("controller.quorum.voters").empty() || config.listeners.empty();
  config.peer_listener = peer.value_or(Address{.host = alone ? "127.0.0.1" : config.listeners.front().bind.host});
  // Else the others would dial it by a number, which its certificate is unlikely to have.
  if (config.peer_tls && !config.advertised_peer && is_wildcard(config.peer_listener.host) &&
      !config.listeners.empty()) {
    config.advertised_peer = Address{.host = config.listeners.front().advertised.host};
  }
  return {};
}

Status resolve_voters(BrokerConfig& config) {
  constexpr std::string_view example = "1@127.0.0.1:9093";
  const auto named = KLOG_TRY(parse_named(config, "controller.quorum.voters", "@", example));
  for (const auto& [name, address] : named) {
    const auto id = parse_integer<std::int32_t>(name);
    if (!id || *id < 0 || address.port == 0 || !config.voters.emplace(NodeId{*id}, address).second) {
      return contradiction(fmt::format("controller.quorum.voters cannot hold {}@{}", printable(name), address),
                           fmt::format("give each voter its own id and a port, like {}", example));
    }
  }
  if (config.voters.empty()) {
    // Ignoring a longer list would make each of its nodes a cluster of its own.
    if (split_list(config.text_of("controller.quorum.bootstrap.servers")).size() > 1) {
      return contradiction("controller.quorum.bootstrap.servers does not give the ids of the controllers",
                           fmt::format("list them in controller.quorum.voters, like {}", example));
    }
    if (!config.is_controller) {
      return contradiction("a node that is no controller needs controller.quorum.voters",
                           fmt::format("list the controllers like {}", example));
    }
    config.voters.emplace(config.node_id, config.peer_listener);
  }

  const auto self = config.voters.find(config.node_id);
  if (config.is_controller != (self != config.voters.end())) {
    return contradiction(fmt::format("node {} is {} controller, but controller.quorum.voters {} it", config.node_id,
                                     config.is_controller ? "a" : "no", config.is_controller ? "lacks" : "lists"),
                         "make process.roles, node.id and the voters agree");
  }
  if (config.is_controller && config.peer_listener.port == 0) config.peer_listener = self->second;
  return {};
}

}  // namespace

Status resolve_endpoints(BrokerConfig& config) {
  KLOG_TRY(resolve_listeners(config));
  KLOG_TRY(resolve_voters(config));
  return resolve_http(config);
}

void move_first_listener(BrokerConfig& config, std::uint16_t port) {
  ClientListener& first = config.listeners.front();
  if (first.advertised.port == first.bind.port) first.advertised.port = port;
  first.bind.port = port;
}

bool is_wildcard(std::string_view host) { return host.empty() || host == "0.0.0.0" || host == "::"; }
bool is_loopback(std::string_view host) { return host == "localhost" || host == "::1" || host.starts_with("127."); }

}  // namespace klog::config
