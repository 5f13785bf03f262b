#include "runtime/posix/file.h"

#include <array>
#include <mutex>

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

namespace klog::posix {
namespace {

std::string fix_for_disk_error(int error) {
  if (error == ENOSPC || error == EDQUOT) return "free some space on that disk";
  if (error == EACCES || error == EPERM) return "check its owner and permissions";
  if (error == EMFILE) return "raise the limit on open files (ulimit -n)";
  return {};
}

int open_flags(Disk::Open mode) {
  if (mode == Disk::Open::read_only) return O_RDONLY;
  const int creation = mode == Disk::Open::fresh ? O_CREAT | O_TRUNC : mode == Disk::Open::or_create ? O_CREAT : 0;
  return O_RDWR | O_APPEND | creation;
}

}  // namespace

std::unexpected<Error> disk_failure(std::string_view verb, std::string_view path, int error) {
  const bool is_full = (error == ENOSPC || error == EDQUOT) && verb != "sync";
  return fail(error == ENOENT ? ErrorCode::not_found
              : is_full       ? ErrorCode::no_space
                              : ErrorCode::kafka_storage_error,
              fmt::format("cannot {} {}: {}", verb, printable(path), describe_errno(error)), fix_for_disk_error(error));
}

Result<std::shared_ptr<OpenFile>> OpenFile::open(const std::string& path, Disk::Open mode) {
  Descriptor descriptor{uninterrupted([&] { return ::open(path.c_str(), open_flags(mode) | O_CLOEXEC, 0666); })};
  struct stat status{};
  if (!descriptor || ::fstat(descriptor.get(), &status) != 0) return disk_failure("open", path);
  if (S_ISDIR(status.st_mode)) return disk_failure("open", path, EISDIR);
  auto file = std::make_shared<OpenFile>(std::move(descriptor), path, mode != Disk::Open::read_only);
  file->size_ = static_cast<std::uint64_t>(status.st_size);
  return file;
}

OpenFile::OpenFile(Descriptor descriptor, std::string path, bool writable)
    : descriptor_{std::move(descriptor)}, path_{std::move(path)}, writable_{writable} {}

OpenFile::OpenFile(OpenFile&& opened) noexcept
    : descriptor_{std::move(opened.descriptor_)},
      path_{std::move(opened.path_)},
      writable_{opened.writable_},
      size_{opened.size_.load()} {}

std::uint64_t OpenFile::size_on_disk() const {
  struct stat status{};
  return ::fstat(descriptor(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : size_.load();
}

Status OpenFile::append(std::span<const std::string_view> parts) {
  std::size_t done = 0;  // Bytes of `parts` that are written.
  while (true) {
    for (; !parts.empty() && done >= parts.front().size(); parts = parts.subspan(1)) done -= parts.front().size();
    if (parts.empty()) return {};
    std::array<iovec, 128> pieces;
    const std::size_t count = std::min(parts.size(), pieces.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view rest = parts[i].substr(i == 0 ? done : 0);
      pieces[i] = {.iov_base = const_cast<char*>(rest.data()), .iov_len = rest.size()};
    }
    const ssize_t written =
        uninterrupted([&] { return ::writev(descriptor(), pieces.data(), static_cast<int>(count)); });
    if (written < 0) return disk_failure("write to", path_);
    done += static_cast<std::size_t>(written);
    size_ += static_cast<std::uint64_t>(written);
  }
}

Result<std::size_t> OpenFile::read(std::uint64_t position, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = uninterrupted(
        [&] { return ::pread(descriptor(), &into[done], into.size() - done, static_cast<off_t>(position + done)); });
    if (count < 0) return disk_failure("read", path_);
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

ssize_t OpenFile::send(int socket, std::uint64_t position, std::size_t length, Instant queued) const {
  const std::shared_lock lock{cutting_};
  auto from = static_cast<off_t>(position);
  return cut_since(queued, position + length) ? 0 : ::sendfile(socket, descriptor(), &from, length);
}

Status OpenFile::truncate(std::uint64_t size) {
  const std::lock_guard lock{cutting_};
  if (size < size_) {
    lowest_cut_ = std::min(lowest_cut_.load(), size);
    last_cut_ = std::chrono::steady_clock::now();
  }
  if (uninterrupted([&] { return ::ftruncate(descriptor(), static_cast<off_t>(size)); }) != 0) {
    return disk_failure("truncate", path_);
  }
  size_ = size;
  return {};
}

Status OpenFile::sync() {
  if (::fdatasync(descriptor()) != 0) return disk_failure("sync", path_);
  return {};
}

}  // namespace klog::posix
