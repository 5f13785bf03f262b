#include "devcluster/system.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/posix_disk.h"

namespace klog::devcluster {

std::unexpected<Error> system_failure(std::string_view action) {
  const int number = errno;
  return fail(number == ENOENT ? ErrorCode::not_found : ErrorCode::io_error,
              fmt::format("cannot {}: {}", action, posix::describe_errno(number)));
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) return path;  // Whoever uses it next will say what is wrong.
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool path_exists(const std::string& path) {
  struct stat facts{};
  return ::lstat(path.c_str(), &facts) == 0;
}

Result<Descriptor> open_path(const std::string& path, int flags) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (number < 0) return system_failure("open " + path);
  return Descriptor{number};
}

Status write_file(const std::string& path, std::string_view content) {
  const auto file = KLOG_TRY(PosixDisk{}.open(path, Disk::Open::fresh));
  return file->append(content);
}

Status copy_bytes(const File& from, std::uint64_t start, std::uint64_t end, File& to) {
  constexpr std::uint64_t piece = 1 << 20;
  for (; start < end; start += piece) {
    const Bytes bytes = KLOG_TRY(from.read_exactly(start, std::min(piece, end - start)));
    KLOG_TRY(to.append(bytes.view()));
  }
  return {};
}

Result<Descriptor> lock_directory(const std::string& directory) {
  Descriptor lock = KLOG_TRY(open_path(directory + "/dev-cluster.lock", O_RDWR | O_CREAT));
  const bool taken = ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
  if (!taken && errno != EWOULDBLOCK) return system_failure("lock " + directory);
  // The last holder may have deleted the file since we opened it, and a lock on that keeps nobody out.
  struct stat facts{};
  if (taken && ::fstat(lock.get(), &facts) == 0 && facts.st_nlink > 0) return lock;
  return fail(ErrorCode::in_use, fmt::format("{} is locked by another process", directory),
              "stop the dev cluster or broker that uses it");
}

Result<bool> poll_until(Duration patience, const std::function<Result<bool>()>& done) {
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    const Result<bool> answer = done();
    const Duration waited = std::chrono::steady_clock::now() - start;
    if (!answer || *answer || waited >= patience) return answer;
    std::this_thread::sleep_for(std::clamp<Duration>(waited / 20, 1ms, 50ms));
  }
}

}  // namespace klog::devcluster
