#include "console/routes.h"
#include "tools/report_json.h"
#include "tools/wall_time.h"

namespace klog::console {

Answer get_groups(Cluster& cluster, const http::Request& /*request*/) {
  return cluster.watcher.look([](const Picture& picture) {
    std::string body;
    JsonWriter json{body};
    json.begin_array();
    for (const auto& [name, group] : picture.groups)
      tools::write_listing(json.begin_object(), group.listing).field("offset_lag", picture.lag(group)).end_object();
    json.end_array();
    return body;
  });
}

Answer get_group(Cluster& cluster, const http::Request& request) {
  const std::string name = KLOG_TRY(required(request, "name"));
  const client::Settings settings = KLOG_TRY(cluster.reachable());
  tools::AdminSession session{settings};
  const tools::GroupReport report = KLOG_TRY(tools::report_group(session, name));
  const std::deque<Lag> history = cluster.watcher.look([&](const Picture& picture) {
    const auto found = picture.groups.find(name);
    return found != picture.groups.end() ? found->second.history : std::deque<Lag>{};
  });

  std::string body;
  JsonWriter json{body};
  tools::write_report(json.begin_object(), report, tools::wall_time()).key("history").begin_array();
  for (const Lag& each : history)
    json.begin_object().field("timestamp", each.time).field("offset_lag", each.offsets).end_object();
  json.end_array().end_object();
  return body;
}

}  // namespace klog::console
