#include "devcluster/discovery.h"

#include <algorithm>
#include <filesystem>

#include "devcluster/launch.h"
#include "devcluster/secrets.h"
#include "runtime/posix/process.h"

namespace klog::devcluster {
namespace {

Result<Layout> running_layout(std::string_view name) {
  const Result<Home> home = Home::of(name);
  if (!home && home.error().code == ErrorCode::not_found)
    return fail(ErrorCode::cluster_unreachable, home.error().cause, home.error().fix);
  if (!home) return fail(home.error());
  ClusterStatus status = KLOG_TRY(home->status());
  return std::move(status.layout);
}

}  // namespace

Result<std::string> state_directory() {
  if (const std::string own = posix::environment_variable("KLOG_HOME"); !own.empty()) return absolute_path(own);
  // XDG has a relative path ignored.
  if (const std::string state = posix::environment_variable("XDG_STATE_HOME"); state.starts_with('/'))
    return absolute_path(state + "/klog");
  if (const std::string home = posix::environment_variable("HOME"); !home.empty())
    return absolute_path(home + "/.local/state/klog");
  return fail(ErrorCode::not_found, "there is no place for klog's state, as HOME is not set", "set HOME or KLOG_HOME");
}

std::vector<std::string> cluster_names() {
  std::vector<std::string> names;
  const Result<std::string> state = state_directory();
  if (!state) return names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{*state + "/dev-clusters", error}, end; entry != end;
       entry.increment(error)) {
    if (std::string name = entry->path().filename(); Home::of(name)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Result<std::vector<Address>> running_bootstrap(std::string_view name) {
  const Layout layout = KLOG_TRY(running_layout(name));
  return layout.bootstrap();
}

Result<config::Properties> running_client_keys(std::string_view name) {
  const Layout layout = KLOG_TRY(running_layout(name));
  config::Properties keys = KLOG_TRY(client_security_keys(layout));
  keys["bootstrap.servers"] = bootstrap_text(layout);
  return keys;
}

}  // namespace klog::devcluster
