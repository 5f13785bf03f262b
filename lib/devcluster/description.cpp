#include "devcluster/description.h"

#include <algorithm>

#include "devcluster/failure_names.h"
#include "devcluster/launch.h"

namespace klog::devcluster {

std::vector<std::string> faults_of(const ClusterStatus& status, NodeId id) {
  const BrokerStatus& broker = status.broker(id);
  std::vector<std::string> faults;
  if (broker.paused) faults.emplace_back("pause");
  if (broker.isolated) faults.emplace_back("isolate");
  if (broker.delay > Duration{}) faults.emplace_back("slow");
  if (broker.lost_power) faults.emplace_back("power-cut");
  if (std::ranges::any_of(status.failures, [&](const auto& rule) { return rule.covers(id); }))
    faults.emplace_back("fail");
  return faults;
}

std::optional<std::string> console_address(const ClusterStatus& status) {
  if (status.console_token.empty()) return std::nullopt;
  return fmt::format("http://{}/?token={}", status.layout.console_listener(), status.console_token);
}

void write_broker(JsonWriter& json, const ClusterStatus& status, NodeId id) {
  json.begin_object()
      .field("id", id)
      .field("address", status.layout.address_of(id))
      .field("http", status.layout.http_listener_of(id));
  json.field("pid", status.broker(id).pid).field("state", to_string(status.broker(id).state));
  json.field("dir", status.layout.data_of(id)).field("faults", faults_of(status, id));
  json.field("slow_ms", to_millis(status.broker(id).delay)).end_object();
}

std::string status_json(const Home& home, const ClusterStatus& status, std::optional<NodeId> controller) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("name", home.name()).field("dir", status.layout.directory);
  json.field("bootstrap", bootstrap_text(status.layout)).field("console", console_address(status));
  json.field("controller", controller).field("pid", status.pid).key("brokers").begin_array();
  for (const NodeId id : status.layout.ids()) write_broker(json, status, id);
  json.end_array().key("failures").begin_array();
  for (const FailureRule& rule : status.failures) {
    json.begin_object().field("request", request_name(rule.api_key)).field("topic", rule.topic);
    json.field("error", rule.error ? std::optional{name_of(*rule.error)} : std::nullopt);
    json.field("drop_response", !rule.error)
        .field("remaining", rule.remaining)
        .field("brokers", rule.brokers)
        .end_object();
  }
  json.end_array().end_object();
  return line;
}

}  // namespace klog::devcluster
