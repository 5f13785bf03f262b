#include "console/console.h"

#include <atomic>

#include "console/guard.h"
#include "console/routes.h"
#include "devcluster/probe.h"
#include "http/server.h"

namespace klog::console {
namespace {

// A browser lets a hidden tab ask once a minute.
constexpr Duration idle_limit = 2min;
constexpr std::size_t largest_record_object = 2 << 20;
constexpr const char* json_type = "application/json";

struct Route {
  std::string_view method, path;
  Answer (*answer)(Cluster&, const http::Request&);
};
// clang-format off
constexpr Route routes[] = {
    {"GET",  "/api/status",   get_status},
    {"GET",  "/api/activity", get_activity},
    {"GET",  "/api/events",   get_events},
    {"POST", "/api/faults",   post_fault},
    {"GET",  "/api/topics",   get_topics},
    {"GET",  "/api/topic",    get_topic},
    {"GET",  "/api/groups",   get_groups},
    {"GET",  "/api/group",    get_group},
    {"GET",  "/api/records",  get_records},
    {"POST", "/api/records",  post_record},
};
// clang-format on

struct PageFile {
  std::string_view path, type, content;
};
constexpr PageFile page_files[] = {
#include <console_page.inc>  // What is in page/, as lib/CMakeLists.txt lists it.
};

int http_status_of(ErrorCode code) {
  using enum ErrorCode;
  if (code == cluster_authorization_failed) return 401;
  if (code == policy_violation) return 403;
  if (code == not_found || code == unknown_topic_or_partition || code == group_id_not_found) return 404;
  if (code == invalid_request) return 405;
  return is_retriable(code) ? 503 : 400;
}

class Console {
 public:
  Console(const devcluster::Home& home, const devcluster::ClusterStatus& status, const client::Settings& settings)
      : token_{status.console_token}, cluster_{home, status.layout, settings} {}

  http::Page answer(const http::Request& request) {
    Result<http::Page> page = route(request);
    if (!page) {
      const Error error = page.error();
      page = http::Page{.status = http_status_of(error.code), .type = json_type};
      JsonWriter{page->body}.begin_object().field("error", error.code).field("message", error.message()).end_object();
    }
    add_protections(*page);
    return *std::move(page);
  }

  void wait_until_idle() {
    do std::this_thread::sleep_for(idle_limit);
    while (was_asked_.exchange(false));
  }

 private:
  Result<http::Page> route(const http::Request& request) {
    KLOG_TRY(check_source(request));
    // The page's own files say nothing about the cluster.
    const auto* file =
        std::ranges::find(page_files, request.path == "/" ? "/index.html" : request.path, &PageFile::path);
    if (file != std::end(page_files) && request.method == "GET")
      return http::Page{.body = std::string{file->content}, .type = std::string{file->type}};

    KLOG_TRY(check_token(request, token_));
    was_asked_ = true;
    for (const Route& each : routes) {
      if (each.path != request.path || each.method != request.method) continue;
      std::string body = KLOG_TRY(each.answer(cluster_, request));
      return http::Page{.body = std::move(body), .type = json_type};
    }
    const bool is_known = std::ranges::count(routes, request.path, &Route::path) > 0;
    return fail(is_known ? ErrorCode::invalid_request : ErrorCode::not_found,
                fmt::format("there is no route {} {}", printable(request.method), quote(request.path)));
  }

  const std::string token_;
  Cluster cluster_;
  std::atomic<bool> was_asked_ = false;
};

}  // namespace

Status serve(const devcluster::Home& home, posix::Descriptor listener) {
  const devcluster::ClusterStatus status = KLOG_TRY(home.status());
  const client::Settings settings = KLOG_TRY(devcluster::probe_settings(status.layout));
  Console console{home, status, settings};
  const http::Service service{std::bind_front(&Console::answer, &console), largest_record_object};
  const std::unique_ptr<http::Server> server = KLOG_TRY(http::Server::adopt(std::move(listener), service));
  console.wait_until_idle();
  return {};
}

}  // namespace klog::console
