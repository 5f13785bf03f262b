#include "devcluster/plan.h"

#include <algorithm>

#include "base/strings.h"
#include "config/endpoints.h"
#include "devcluster/sockets.h"
#include "tiered/object_store.h"

namespace klog::devcluster {
namespace {

constexpr int default_size = 3;
constexpr std::uint16_t default_port = 9092;

// Settings that make the brokers a cluster, and the flag to use in their place.
constexpr std::pair<std::string_view, std::string_view> reserved_settings[] = {
    {"node.id", "-n"},
    {"broker.id", "-n"},
    {"process.roles", "-n"},
    {"controller.quorum.voters", "-n"},
    {"listeners", "--listen and --port"},
    {"controller.listener.names", "--listen and --port"},
    {"advertised.listeners", "--advertise"},
    {"log.dirs", "--dir"},
    {"http.listener", "`status` to see its ports"},
    {"log.dir", "--dir"}};

Status apply_options(Layout& layout, const UpOptions& options) {
  for (const auto& [name, flag] : reserved_settings) {
    if (!options.settings.contains(name)) continue;
    return fail(ErrorCode::invalid_usage, fmt::format("a dev cluster sets {} itself", name),
                fmt::format("use {}", flag));
  }
  for (const auto& [name, value] : options.settings) layout.settings[name] = value;
  layout.listen_host = options.listen_host.value_or(layout.listen_host);
  layout.advertised_host = options.advertised_host.value_or(layout.advertised_host);
  layout.tls |= options.tls;
  layout.sasl |= options.sasl;
  for (const TopicPlan& topic : options.topics) {
    if (topic.replicas <= layout.size()) continue;
    return fail(ErrorCode::invalid_replication_factor,
                fmt::format("topic {} asks for {} replicas but the cluster has {} brokers", quote(topic.name),
                            *topic.replicas, layout.size()),
                "ask for fewer, or raise -n");
  }
  return {};
}

Status assign_client_ports(Layout& layout, std::uint16_t first, std::vector<Descriptor>& claims) {
  layout.has_free_ports = first == 0;
  if (first == 0) first = KLOG_TRY(find_free_ports(layout.listen_host, layout.size(), claims));
  if (first + layout.size() - 1 > std::numeric_limits<std::uint16_t>::max()) {
    return fail(ErrorCode::invalid_usage, fmt::format("{} brokers do not fit from port {} on", layout.size(), first),
                "pass a lower --port");
  }
  for (Layout::Ports& ports : layout.ports) ports.client = first++;
  return {};
}

// Each broker's peer port and HTTP port lie in one range.
bool are_ports_apart(const Layout& layout) {
  return layout.ports.back().client < layout.ports.front().peer ||
         layout.ports.back().http < layout.ports.front().client;
}

Status assign_ports(Layout& layout, std::optional<std::uint16_t> port, std::vector<Descriptor>& claims) {
  const bool assigned = layout.ports.front().client != 0;
  if (!assigned || (port && (port != 0 || !layout.has_free_ports)))
    KLOG_TRY(assign_client_ports(layout, port.value_or(default_port), claims));
  while (layout.ports.front().http == 0 || !are_ports_apart(layout)) {
    std::uint16_t next = KLOG_TRY(find_free_ports(layout.peer_listener_of(NodeId{1}).host, 2 * layout.size(), claims));
    for (Layout::Ports& ports : layout.ports) ports.peer = next++;
    for (Layout::Ports& ports : layout.ports) ports.http = next++;
  }
  return {};
}

Status assign_console_port(Layout& layout, std::vector<Descriptor>& claims) {
  const auto has_it = [&](const Layout::Ports& ports) {
    return layout.console_port == ports.client || layout.console_port == ports.peer ||
           layout.console_port == ports.http;
  };
  while (layout.console_port == 0 || std::ranges::any_of(layout.ports, has_it) ||
         !check_can_listen(layout.console_listener()))
    layout.console_port = KLOG_TRY(find_free_ports(layout.console_listener().host, 1, claims));
  return {};
}

// A broker would find this out too, but by then we could have taken the port's owner for one of ours.
Status check_ports(const Layout& layout) {
  for (const NodeId id : layout.ids()) {
    Status free = check_can_listen(layout.listener_of(id));
    if (!free && free.error().code == ErrorCode::in_use) {
      free.error().fix +=
          layout.has_free_ports ? ", or pass another --port" : ", or pass another --port (0 picks free ones)";
    }
    KLOG_TRY(free);
    KLOG_TRY(check_can_listen(layout.peer_listener_of(id)));
    KLOG_TRY(check_can_listen(layout.http_listener_of(id)));
  }
  return {};
}

// A wipe deletes inside these folders, so they must be ours from the start.
Status check_folders_are_free(const Layout& layout) {
  for (const NodeId id : layout.ids()) {
    if (!path_exists(layout.folder_of(id))) continue;
    return fail(ErrorCode::in_use, fmt::format("{} exists and does not belong to a dev cluster", layout.folder_of(id)),
                "move it away, or pass another --dir");
  }
  return {};
}

}  // namespace

Result<Plan> make_plan(const Home& home, const UpOptions& options, const std::string& directory,
                       const std::optional<Layout>& previous) {
  Layout layout = previous.value_or(Layout{.directory = directory});
  if (!previous) layout.ports.resize(static_cast<std::size_t>(options.size.value_or(default_size)));
  if (options.size && options.size != layout.size()) {
    return fail(ErrorCode::invalid_config,
                fmt::format("{} holds a dev cluster made with -n {}, not {}", directory, layout.size(), *options.size),
                fmt::format("delete it with '{}', or pass another --name or --dir", home.command("down --wipe")));
  }
  KLOG_TRY(apply_options(layout, options));
  std::vector<Descriptor> claims;
  KLOG_TRY(assign_ports(layout, options.port, claims));
  KLOG_TRY(assign_console_port(layout, claims));
  const auto config = KLOG_TRY(config::BrokerConfig::parse(layout.properties_of(NodeId{1})));
  if (!config.tiering.url.empty()) KLOG_TRY(tiered::open_store(config.tiering));
  KLOG_TRY(check_ports(layout));
  if (!previous) KLOG_TRY(check_folders_are_free(layout));

  Plan plan{.layout = layout, .warnings = config.warnings, .port_claims = std::move(claims)};
  if (!config::is_loopback(layout.listen_host) && !config.listeners.front().security.authenticates()) {
    plan.warnings.push_back(fmt::format(
        "listening on {}: anyone who can reach it may read, write and delete every topic", layout.listen_host));
  }
  return plan;
}

Status check_agrees(const Home& home, const UpOptions& options, const Layout& running) {
  const auto conflict = [&](std::string_view fact, std::string_view verb = "down") {
    return fail(ErrorCode::in_use, fmt::format("dev cluster '{}' is already running, {}", home.name(), fact),
                fmt::format("run '{}' first, or pass another --name", home.command(verb)));
  };
  const std::uint16_t port = running.ports.front().client;
  if (options.size && options.size != running.size())
    return conflict(fmt::format("with -n {}", running.size()), "down --wipe");
  if (options.port && options.port != 0 && options.port != port) return conflict(fmt::format("with --port {}", port));
  if (options.directory && absolute_path(*options.directory) != running.directory)
    return conflict("with --dir " + running.directory);

  Layout asked = running;
  KLOG_TRY(apply_options(asked, options));
  if (asked.listen_host != running.listen_host) return conflict("with --listen " + running.listen_host);
  if (asked.advertised_host != running.advertised_host) return conflict("with another --advertise");
  if (asked.tls != running.tls) return conflict("without --tls");
  if (asked.sasl != running.sasl) return conflict("without --sasl");
  KLOG_TRY(config::BrokerConfig::parse(asked.properties_of(NodeId{1})));
  config::Properties present = running.settings;
  present.merge(running.properties_of(NodeId{1}));
  for (const auto& [name, value] : options.settings) {
    const auto found = present.find(name);
    if (found == present.end()) return conflict(fmt::format("without --set {}", name));
    if (found->second != value) return conflict(fmt::format("with {}={}", name, found->second));
  }
  return {};
}

}  // namespace klog::devcluster
