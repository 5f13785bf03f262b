#pragma once

#include <atomic>
#include <limits>
#include <shared_mutex>
#include <string>

#include "base/time.h"
#include "runtime/disk.h"
#include "runtime/posix/descriptor.h"

namespace klog::posix {

// "cannot `verb` `path`: why", with the way out where the errno value suggests one.
std::unexpected<Error> disk_failure(std::string_view verb, std::string_view path, int error = errno);

class OpenFile : public File {
 public:
  static Result<std::shared_ptr<OpenFile>> open(const std::string& path, Disk::Open mode);
  OpenFile(Descriptor descriptor, std::string path, bool writable);

  std::uint64_t size() const override { return writable_ ? size_.load() : size_on_disk(); }
  Status append(std::span<const std::string_view> parts) override;
  Result<std::size_t> read(std::uint64_t position, std::span<char> into) const override;
  Status truncate(std::uint64_t size) override;
  Status sync() override;

  int descriptor() const { return descriptor_.get(); }
  // Whether a truncation since `when` may have taken bytes before `end`, even if others have been appended in their
  // place.
  bool cut_since(Instant when, std::uint64_t end) const { return last_cut_.load() >= when && lowest_cut_ < end; }
  // One sendfile, from any thread. It gives 0, as at the end of the file, if the bytes were cut since `queued`.
  ssize_t send(int socket, std::uint64_t position, std::size_t length, Instant queued) const;

 protected:
  // Takes over a file that was just opened.
  OpenFile(OpenFile&& opened) noexcept;

 private:
  std::uint64_t size_on_disk() const;

  Descriptor descriptor_;
  std::string path_;
  bool writable_;
  std::atomic<std::uint64_t> size_;    // A writer is the only one, so it need not ask the kernel.
  mutable std::shared_mutex cutting_;  // No truncation comes between the check of a send and its bytes.
  std::atomic<Instant> last_cut_{};
  std::atomic<std::uint64_t> lowest_cut_ = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace klog::posix
