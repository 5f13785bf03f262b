#include "console/routes.h"

#include "devcluster/probe.h"
#include "tools/admin_session.h"

namespace klog::console {

Result<client::Settings> Cluster::reachable() const {
  const devcluster::ClusterStatus status = KLOG_TRY(home.status());
  client::Settings narrowed = settings;
  narrowed.bootstrap.clear();
  for (const NodeId id : devcluster::worth_asking(status)) narrowed.bootstrap.push_back(status.layout.address_of(id));
  if (!narrowed.bootstrap.empty()) return narrowed;
  return fail(ErrorCode::cluster_unreachable, "every broker is down or paused", "start or heal one");
}

Result<std::string> required(const http::Request& request, const std::string& name) {
  if (std::optional<std::string> value = request.query[name]) return *std::move(value);
  return fail(ErrorCode::invalid_usage, fmt::format("the parameter {} is missing", name));
}

Result<std::optional<std::int32_t>> number(const http::Request& request, const std::string& name, std::int32_t least,
                                           std::int32_t most) {
  const std::optional<std::string> text = request.query[name];
  if (!text) return std::nullopt;
  if (const auto value = parse_integer<std::int32_t>(trim(*text)); value >= least && value <= most) return value;
  return fail(ErrorCode::invalid_usage, fmt::format("{} cannot be {}", name, quote(*text)),
              fmt::format("it takes a number from {} to {}", least, most));
}

Result<client::TopicInfo> named_topic(Cluster& cluster, const http::Request& request, const std::string& parameter) {
  const std::string name = KLOG_TRY(required(request, parameter));
  const auto seen = cluster.watcher.look([&](const Picture& picture) {
    const client::TopicInfo* topic = picture.topic(name);
    return topic != nullptr ? std::optional{*topic} : std::nullopt;
  });
  if (seen) return *seen;
  // It may be newer than the picture.
  const client::Settings settings = KLOG_TRY(cluster.reachable());
  return tools::AdminSession{settings}.admin.describe_topic(name);
}

}  // namespace klog::console
