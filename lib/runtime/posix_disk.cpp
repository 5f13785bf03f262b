#include "runtime/posix_disk.h"

#include <algorithm>
#include <filesystem>

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "runtime/posix/file.h"

namespace klog {
namespace {

using posix::Descriptor;
using posix::disk_failure;

struct HeldLock final : DirectoryLock {
  explicit HeldLock(Descriptor locked) : file{std::move(locked)} {}
  Descriptor file;
};

struct CloseDirectory {
  void operator()(DIR* stream) const { ::closedir(stream); }
};

}  // namespace

Result<std::shared_ptr<File>> PosixDisk::open(const std::string& path, Open mode) {
  return posix::OpenFile::open(path, mode);
}

Result<std::vector<Disk::Entry>> PosixDisk::list(const std::string& directory) {
  const std::unique_ptr<DIR, CloseDirectory> stream{::opendir(directory.c_str())};
  if (!stream) return disk_failure("list", directory);
  std::vector<Entry> entries;
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (!entry) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    struct stat status{};
    if (::fstatat(::dirfd(stream.get()), entry->d_name, &status, 0) != 0) {
      if (errno == ENOENT) continue;  // A worker has just deleted it.
      return disk_failure("list", directory);
    }
    const bool is_directory = S_ISDIR(status.st_mode);
    entries.push_back({.name = std::string{name},
                       .is_directory = is_directory,
                       .size = is_directory ? 0 : static_cast<std::uint64_t>(status.st_size)});
  }
  if (errno != 0) return disk_failure("list", directory);
  std::ranges::sort(entries, {}, &Entry::name);
  return entries;
}

Status PosixDisk::create_directory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return disk_failure("create the directory", path, error.value());
  return {};
}

Status PosixDisk::rename(const std::string& from, const std::string& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) return {};
  const int error = errno;
  return disk_failure("rename", fmt::format("{} to {}", from, to), error);
}

Status PosixDisk::remove(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) return disk_failure("delete", path, error.value());
  return {};
}

Status PosixDisk::sync_directory(const std::string& path) {
  const Descriptor directory{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!directory || ::fsync(directory.get()) != 0) return disk_failure("sync", path);
  return {};
}

// A lock of the open file description excludes others in this process too, and Apache Kafka, which locks the same file.
Result<std::unique_ptr<DirectoryLock>> PosixDisk::lock(const std::string& directory) {
  const std::string path = directory + "/.lock";
  Descriptor file{::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
  if (!file) return disk_failure("open", path);
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(file.get(), F_OFD_SETLK, &whole) == 0) return std::make_unique<HeldLock>(std::move(file));
  if (errno != EAGAIN && errno != EACCES) return disk_failure("lock", path);
  return fail(ErrorCode::in_use, fmt::format("{} is locked by another process", printable(directory)),
              "stop that process, or use another directory");
}

Result<Disk::Space> PosixDisk::space(const std::string& path) {
  struct statvfs facts{};
  if (::statvfs(path.c_str(), &facts) != 0) return disk_failure("measure", path);
  return Space{.total = facts.f_blocks * facts.f_frsize, .usable = facts.f_bavail * facts.f_frsize};
}

std::size_t PosixDisk::descriptor_limit() const {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

}  // namespace klog
