#include "http/monitor.h"

#include <future>

#include "http/exposition.h"
#include "http/metrics.h"

namespace klog::http {
namespace {

constexpr Duration loop_patience = 3s;
constexpr int unavailable = 503;

Page made_on(EventLoop& loop, std::function<Page()> make) {
  std::packaged_task<Page()> task{std::move(make)};
  std::future<Page> page = task.get_future();
  loop.post(std::move(task));
  if (page.wait_for(loop_patience) == std::future_status::ready) return page.get();
  return {unavailable, fmt::format("the node has not answered for {} s\n", loop_patience / 1s)};
}

std::optional<std::string_view> why_not_ready(const broker::Broker& node) {
  if (node.is_stopping()) return "it is stopping";
  if (!node.is_ready()) return "it has not joined its cluster yet";
  if (!node.config().is_broker)
    return node.control().active_controller() ? std::nullopt : std::optional{"there is no active controller"};
  if (node.replicas()->is_cut_off()) return "it is cut off from its cluster";
  const metadata::Broker* registered = node.image().broker(node.id());
  return registered != nullptr && !registered->fenced ? std::nullopt : std::optional{"it is fenced"};
}

Page readiness_of(const broker::Broker& node) {
  const std::optional<std::string_view> reason = why_not_ready(node);
  return reason ? Page{unavailable, fmt::format("not ready: {}\n", *reason)} : Page{.body = "ready\n"};
}

}  // namespace

Result<std::unique_ptr<Server>> monitor(EventLoop& loop, broker::Broker& node) {
  const auto answer = [&loop, &node, &disk = node.runtime().disk,
                       directory = node.config().data_directory](const Request& request) -> Page {
    if (request.method != "GET") return {405, "only GET is served\n"};
    if (request.path == "/healthz") return made_on(loop, [] { return Page{.body = "ok\n"}; });
    if (request.path == "/readyz") return made_on(loop, [&node] { return readiness_of(node); });
    if (request.path != "/metrics") return {404, "the paths are /healthz /metrics /readyz\n"};
    return made_on(loop, [&node, space = disk.space(directory)] {
      return Page{.body = metrics_of(node, space), .type = std::string{Exposition::content_type}};
    });
  };
  auto server = Server::listen(node.config().http_listener.value(), {answer});
  if (!server) server.error().fix = "change http.listener";
  return server;
}

}  // namespace klog::http
