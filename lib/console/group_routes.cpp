#include "console/routes.h"
#include "runtime/posix/process.h"
#include "tools/report_json.h"

namespace klog::console {
namespace {

Result<tools::GroupReport> ask_about_group(const Cluster& cluster, const std::string& name) {
  const client::Settings settings = KLOG_TRY(cluster.reachable());
  tools::AdminSession session{settings};
  return tools::report_group(session, name);
}

tools::GroupReport recall_group(const GroupPicture& group) {
  tools::GroupReport report{.info = {.listing = group.listing}};
  for (const auto& [partition, offset] : group.committed) report.partitions.push_back({partition, offset});
  return report;
}

}  // namespace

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
  Result<tools::GroupReport> report = ask_about_group(cluster, name);
  return cluster.watcher.look([&](const Picture& picture) -> Answer {
    const auto seen = picture.groups.find(name);
    std::vector<std::string> warnings;
    if (!report && (seen == picture.groups.end() || report.error().code == ErrorCode::group_id_not_found))
      return fail(report.error());
    if (!report) {
      warnings.emplace_back("its coordinator does not answer, so its members are unknown, and its offsets may be old");
      report = recall_group(seen->second);
    }
    if (report->lag_error) warnings.push_back(fmt::format("its lag is unknown: {}", *report->lag_error));
    for (const tools::PartitionProgress& row : report->partitions) {
      if (const auto words = picture.tell_of_hold(row.partition)) warnings.push_back(*words);
    }

    std::string body;
    JsonWriter json{body};
    tools::write_report(json.begin_object(), *report, posix::wall_time()).field("warnings", warnings);
    json.key("history").begin_array();
    for (const Lag& each : seen != picture.groups.end() ? seen->second.history : std::deque<Lag>{})
      json.begin_object().field("timestamp", each.time).field("offset_lag", each.offsets).end_object();
    json.end_array().end_object();
    return body;
  });
}

}  // namespace klog::console
