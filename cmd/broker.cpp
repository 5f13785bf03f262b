#include "broker/broker.h"

#include <csignal>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "cmd/commands.h"
#include "cmd/delayed_libraries.h"
#include "cmd/output.h"
#include "cmd/properties_file.h"
#include "cmd/setting_flags.h"
#include "config/endpoints.h"
#include "config/settings.h"
#include "devcluster/agent.h"
#include "http/monitor.h"
#include "runtime/event_loop.h"

namespace klog::cmd {
namespace {

Result<config::BrokerConfig> broker_settings(const Arguments& args) {
  const auto file = KLOG_TRY(args.parsed("--config", read_properties_file));
  config::Properties properties = file.value_or(config::Properties{});
  const Arguments::Pairs overrides = KLOG_TRY(setting_pairs(args, "--set"));
  for (const auto& [name, value] : overrides) properties[name] = value;
  if (const auto directory = args.text("--dir")) properties["log.dirs"] = *directory;

  config::BrokerConfig config = KLOG_TRY(config::BrokerConfig::parse(properties));
  const std::optional<std::uint16_t> port = KLOG_TRY(args.integer<std::uint16_t>("--port"));
  if (port && config.listeners.empty()) return usage_error("--port is for clients, and this node is no broker");
  if (port) config::move_first_listener(config, *port);
  return config;
}

void announce(const broker::Broker& node, const http::Server* monitor, bool json) {
  const std::string cluster = node.control().cluster_id().to_string();
  std::vector<std::string> addresses;
  for (const metadata::Endpoint& endpoint : node.bound_endpoints()) addresses.push_back(endpoint.address.to_string());
  node.runtime().logger.info("node {} of cluster {} is ready{}{}, with its data in {}", node.id(), cluster,
                             addresses.empty() ? "" : " on ", fmt::join(addresses, ", "),
                             quote(node.config().data_directory));
  if (!json) return;
  std::string line;
  JsonWriter{line}
      .begin_object()
      .field("id", node.id())
      .field("cluster_id", cluster)
      .field("addresses", addresses)
      .field("dir", node.config().data_directory)
      .field("http", monitor != nullptr ? std::optional{monitor->address()} : std::nullopt)
      .end_object();
  print_line(line);
}

void list_settings(bool json) {
  Table table{{"NAME", "TOPIC", "DEFAULT", "DESCRIPTION"}};
  for (const config::Setting& setting : config::settings()) {
    const auto unless_empty = [](std::string_view text) { return text.empty() ? std::nullopt : std::optional{text}; };
    if (!json) {
      table.add(setting.name, setting.topic_name, setting.default_value, setting.description);
      continue;
    }
    std::string line;
    JsonWriter{line}
        .begin_object()
        .field("name", unless_empty(setting.name))
        .field("topic_name", unless_empty(setting.topic_name))
        .field("default", setting.default_value)
        .field("allowed", setting.allowed())
        .field("has_effect", setting.has_effect())
        .field("description", setting.description)
        .end_object();
    print_line(line);
  }
  if (!json) table.print();
}

Result<int> run_broker(const Arguments& args) {
  if (args.has("--list-settings")) {
    list_settings(args.json());
    return exit_done;
  }
  const std::unique_ptr<devcluster::Agent> agent = KLOG_TRY(devcluster::Agent::if_supervised());
  if (!agent) KLOG_TRY(load_delayed_libraries());
  EventLoop loop;
  config::BrokerConfig config = KLOG_TRY(broker_settings(args));
  if (config.log_format == LogFormat::json) report_as_json(true);
  if (const Status started = loop.start_network_threads(static_cast<std::size_t>(config.network_threads)); !started) {
    return fail(started.error().code, started.error().cause, "lower num.network.threads, or raise `ulimit -n`");
  }

  std::unique_ptr<broker::Broker> node;
  std::unique_ptr<http::Server> monitor;
  Status outcome;
  const auto finish = [&](const Status& status) {
    if (outcome) outcome = status;
    loop.stop();
  };
  bool stopping = false;
  for (const int signal : {SIGINT, SIGTERM}) {
    loop.on_signal(signal, [&] {
      if (std::exchange(stopping, true)) return;
      loop.runtime().logger.info("stopping");
      node->stop(finish);
    });
  }
  broker::Broker::Handlers handlers{.on_ready = [&] { announce(*node, monitor.get(), args.json()); },
                                    .on_fatal = [&](const Error& error) { finish(fail(error)); },
                                    .saboteur = agent.get()};
  const Runtime runtime = agent ? agent->attach(loop) : loop.runtime();
  node = KLOG_TRY(broker::Broker::start(runtime, std::move(config), std::move(handlers)));
  if (node->config().http_listener) monitor = KLOG_TRY(http::monitor(loop, *node));
  loop.run();
  KLOG_TRY(std::move(outcome));
  loop.runtime().logger.info("stopped cleanly");
  return exit_done;
}

}  // namespace

Command broker_command() {
  return {.name = "broker",
          .summary = "Run one node of a cluster",
          .details =
              "Without options this is a one-node cluster on 127.0.0.1:9092, with its data in ./klog-data. "
              "Settings carry Kafka's names, so a KRaft server.properties starts it. There is no format step.\n"
              "SIGTERM or SIGINT hands leadership over, syncs everything and exits with status 0. The log goes "
              "to stderr; with --json, one object on stdout says when the node is ready.",
          .flags = {{"--config", "FILE", "Read settings from a .properties file"},
                    {"--set", "KEY=VALUE", "A setting, which wins over the file", true},
                    {"--dir", "DIR", "The data directory (log.dirs)"},
                    {"--port", "N", "The port of the first client listener; 0 takes a free one"},
                    {"--list-settings", "", "Show every setting with its default, and exit"}},
          .examples = {{"klog broker", "Run a one-node cluster"},
                       {"klog broker --config server.properties --set node.id=2", "Run a node of a larger cluster"}},
          .run = run_broker};
}

}  // namespace klog::cmd
