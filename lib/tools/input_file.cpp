#include "tools/input_file.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"

namespace klog::tools {
namespace {

// Large enough to make system calls rare, small enough that a block's records stay in the cache until they are sent.
constexpr std::size_t input_block_size = std::size_t{128} << 10;

std::unexpected<Error> cannot_read_input(const std::string& path, int number) {
  return fail(
      number == ENOENT ? ErrorCode::not_found : ErrorCode::io_error,
      fmt::format("cannot read {}: {}", path == "-" ? "standard input" : quote(path), posix::describe_errno(number)));
}

}  // namespace

Doorbell::Doorbell() : event_{::eventfd(0, EFD_CLOEXEC)} { KLOG_ASSERT(event_.get() >= 0, errno); }

void Doorbell::ring() const { ::eventfd_write(event_.get(), 1); }

bool Doorbell::await_readable(int fd) const {
  std::array<pollfd, 2> sources{{{.fd = event_.get(), .events = POLLIN}, {.fd = fd, .events = POLLIN}}};
  if (::poll(sources.data(), sources.size(), -1) < 0) return false;
  if (sources[0].revents == 0) return true;
  eventfd_t rings = 0;
  ::eventfd_read(event_.get(), &rings);
  return false;
}

Status InputFile::check(const std::string& path) {
  if (path == "-") return {};
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0 || ::access(path.c_str(), R_OK) != 0) return cannot_read_input(path, errno);
  if (S_ISDIR(facts.st_mode)) return cannot_read_input(path, EISDIR);
  return {};
}

std::optional<std::int64_t> InputFile::size_of(const std::string& path) {
  struct stat facts{};
  const int failure = path == "-" ? ::fstat(STDIN_FILENO, &facts) : ::stat(path.c_str(), &facts);
  if (failure != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
  return facts.st_size - (path == "-" ? ::lseek(STDIN_FILENO, 0, SEEK_CUR) : 0);
}

Result<InputFile> InputFile::open(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to the bell.
  posix::Descriptor file{path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!file) return cannot_read_input(path, errno);
  return InputFile{path, std::move(file)};
}

InputFile::InputFile(std::string path, posix::Descriptor file)
    : path_{std::move(path)}, file_{std::move(file)}, block_{Bytes::allocate(input_block_size)} {}

Result<std::optional<std::string_view>> InputFile::read(const Doorbell& bell) {
  if (!bell.await_readable(file_.get())) return std::nullopt;
  const ssize_t count = ::read(file_.get(), block_.mutable_data(), block_.size());
  if (count >= 0) return block_.view().substr(0, static_cast<std::size_t>(count));
  if (errno == EINTR || errno == EAGAIN) return std::nullopt;
  return cannot_read_input(path_, errno);
}

}  // namespace klog::tools
