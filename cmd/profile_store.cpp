#include "cmd/profile_store.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"
#include "cmd/arguments.h"
#include "cmd/properties_file.h"
#include "devcluster/discovery.h"
#include "devcluster/system.h"
#include "runtime/posix_disk.h"

namespace klog::cmd {
namespace {

constexpr std::string_view dev_profile_prefix = "dev:";
constexpr std::string_view profile_extension = ".properties";
// No client setting, so that -X cannot switch it off.
constexpr std::string_view read_only_key = "klog.read.only";

Result<std::string> profile_folder() {
  if (const auto own = environment("KLOG_HOME")) return *own + "/profiles";
  // XDG has a relative path ignored.
  if (const auto base = environment("XDG_CONFIG_HOME"); base && base->starts_with('/')) return *base + "/klog/profiles";
  if (const auto home = environment("HOME")) return *home + "/.config/klog/profiles";
  return fail(ErrorCode::not_found, "there is no place for profiles, as HOME is not set", "set HOME or KLOG_HOME");
}

Result<std::string> profile_path(std::string_view name) {
  if (name.starts_with(dev_profile_prefix)) {
    return usage_error(fmt::format("{} stands for a dev cluster", quote(name)),
                       "such a profile comes and goes with `klog dev-cluster up` and `down`");
  }
  if (!is_plain_name(name)) {
    return usage_error(fmt::format("{} cannot name a profile", quote(name)),
                       "use up to 64 letters, digits, '-', '_' and '.', starting with a letter or a digit");
  }
  const std::string folder = KLOG_TRY(profile_folder());
  return fmt::format("{}/{}{}", folder, name, profile_extension);
}

std::optional<std::string> nearest_profile(std::string_view name) {
  const std::vector<std::string> names = profile_names();
  return std::optional<std::string>{nearest(name, std::vector<std::string_view>{names.begin(), names.end()})};
}

Result<std::string> existing_profile_path(std::string_view name) {
  std::string path = KLOG_TRY(profile_path(name));
  if (::access(path.c_str(), F_OK) == 0 || errno != ENOENT) return path;
  const auto meant = nearest_profile(name);
  return usage_error(fmt::format("there is no profile {}", quote(name)),
                     meant ? fmt::format("did you mean '{}'?", *meant)
                           : "see `klog profile list`, or make it with `klog profile set`");
}

Result<Profile> dev_profile(std::string_view name) {
  auto keys = devcluster::running_client_keys(name.substr(dev_profile_prefix.size()));
  if (keys) return Profile{std::string{name}, *std::move(keys)};
  if (const auto meant = nearest_profile(name)) keys.error().fix = fmt::format("did you mean '{}'?", *meant);
  return fail(keys.error());
}

// The content is never readable by others, nor the file half written.
Status replace_private_file(const std::string& path, std::string_view content) {
  std::string draft = path + ".XXXXXX";
  const posix::Descriptor file{::mkstemp(draft.data())};
  if (!file) return devcluster::system_failure("create " + quote(path));
  const bool done = ::fchmod(file.get(), S_IRUSR | S_IWUSR) == 0 &&
                    ::write(file.get(), content.data(), content.size()) == std::ssize(content) &&
                    ::fsync(file.get()) == 0 && ::rename(draft.c_str(), path.c_str()) == 0;
  if (done) return {};
  const auto failure = devcluster::system_failure("write " + quote(path));
  ::unlink(draft.c_str());
  return failure;
}

}  // namespace

std::string Profile::brokers() const {
  for (const char* key : {"metadata.broker.list", "bootstrap.servers"}) {
    if (const auto found = settings.find(key); found != settings.end()) return found->second;
  }
  return {};
}

Result<Profile> load_profile(std::string_view name) {
  if (name.starts_with(dev_profile_prefix)) return dev_profile(name);
  const std::string path = KLOG_TRY(existing_profile_path(name));
  Profile profile{.name = std::string{name}};
  profile.settings = KLOG_TRY(read_properties_file(path));
  if (const auto mark = profile.settings.find(read_only_key); mark != profile.settings.end()) {
    profile.read_only = to_lower(mark->second) != "false";  // A slip of the pen must not allow writes.
    profile.settings.erase(mark);
  }
  if (!profile.brokers().empty()) return profile;
  return fail(ErrorCode::invalid_config, fmt::format("profile {} names no broker", quote(name)),
              fmt::format("add bootstrap.servers to {}", quote(path)));
}

std::vector<std::string> profile_names() {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{profile_folder().value_or(""), error}, end; entry != end;
       entry.increment(error)) {
    std::string name = entry->path().stem();
    if (entry->path().extension() == profile_extension && is_plain_name(name)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  for (const std::string& name : devcluster::cluster_names()) {
    if (devcluster::running_bootstrap(name)) names.push_back(fmt::format("{}{}", dev_profile_prefix, name));
  }
  return names;
}

Status save_profile(const Profile& profile) {
  const std::string path = KLOG_TRY(profile_path(profile.name));
  const std::string folder = KLOG_TRY(profile_folder());
  KLOG_TRY(PosixDisk{}.create_directory(folder));
  ::chmod(folder.c_str(), S_IRWXU);
  config::Properties stored = profile.settings;
  if (profile.read_only) stored.insert_or_assign(std::string{read_only_key}, "true");
  return replace_private_file(path, config::format_properties(stored));
}

Status remove_profile(std::string_view name) {
  const std::string path = KLOG_TRY(existing_profile_path(name));
  return ::unlink(path.c_str()) == 0 ? Status{} : devcluster::system_failure("remove " + quote(path));
}

}  // namespace klog::cmd
