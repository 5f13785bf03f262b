#include "devcluster/home.h"

#include <algorithm>
#include <cerrno>

#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"
#include "devcluster/discovery.h"
#include "devcluster/sockets.h"
#include "protocol/codec.h"
#include "runtime/posix/process.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

constexpr Duration supervisor_patience = 10s;

}  // namespace

Result<Home> Home::of(std::string_view name) {
  if (!is_plain_name(name)) {
    return fail(ErrorCode::invalid_usage, fmt::format("{} cannot name a dev cluster", quote(name)),
                fmt::format("use up to {} letters, digits, '-', '_' and '.', starting with a letter or a digit",
                            longest_plain_name));
  }
  const std::string state = KLOG_TRY(state_directory());
  Home home;
  home.name_ = name;
  home.path_ = fmt::format("{}/dev-clusters/{}", state, name);
  home.default_directory_ = fmt::format("{}/dev-data/{}", state, name);
  return home;
}

Home Home::at(const std::string& path) {
  Home home;
  home.name_ = path.substr(path.rfind('/') + 1);
  home.path_ = path;
  return home;
}

std::string Home::command(std::string_view verb) const {
  const std::string assumed = posix::environment_variable("KLOG_DEV_CLUSTER");
  const bool implied = name_ == (assumed.empty() ? "default" : assumed);
  return fmt::format("klog dev-cluster {}{}", verb, implied ? "" : " --name " + name_);
}

Result<ClusterStatus> Home::send(const Order& order) const {
  const Result<Descriptor> socket = connect_in(path_, supervisor_patience);
  if (!socket && socket.error().code == ErrorCode::io_error) return fail(socket.error());
  if (!socket || !send_frame(*socket, protocol::encode_own(order))) return not_running();
  const Result<Bytes> answer = receive_frame(*socket);
  if (answer) return protocol::decode_own<ClusterStatus>(*answer);
  if (answer.error().code != ErrorCode::request_timed_out) return not_running();
  return fail(ErrorCode::request_timed_out, fmt::format("the supervisor of dev cluster '{}' does not answer", name_),
              "if its process is suspended, resume it");
}

Result<ClusterStatus> Home::status() const {
  Result<ClusterStatus> status = send(Report{});
  if (status && status->shutting_down) return not_running();
  return status;
}

std::string Home::directory() const {
  const Result<Bytes> remembered = PosixDisk{}.read_file(path_ + "/directory");
  const std::string path{remembered ? remembered->view() : ""};
  return path_exists(path) ? path : default_directory_;
}

Result<Layout> Home::stored_layout() const {
  std::optional<Layout> layout = KLOG_TRY(load_layout(directory()));
  if (layout) return *std::move(layout);
  return fail(ErrorCode::not_found, fmt::format("there is no dev cluster named '{}'", name_),
              fmt::format("start one with '{}'", command("up -d")));
}

Result<Descriptor> Home::lock() const {
  KLOG_TRY(PosixDisk{}.create_directory(path_.substr(0, path_.rfind('/'))));
  if (::mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) return system_failure("create " + path_);
  return lock_directory(path_);
}

Status Home::remember(const std::string& directory) const { return write_file(path_ + "/directory", directory); }

void Home::remove() const {
  for (const char* file : {"/directory", "/control.sock", "/dev-cluster.lock"}) ::unlink((path_ + file).c_str());
  ::rmdir(path_.c_str());
}

std::unexpected<Error> Home::not_running() const {
  return fail(ErrorCode::cluster_unreachable, fmt::format("dev cluster '{}' is not running", name_),
              fmt::format("start it with '{}'", command("up -d")));
}

}  // namespace klog::devcluster
