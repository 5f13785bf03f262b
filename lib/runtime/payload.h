#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "runtime/disk.h"

namespace klog {

// Part of a file, to go out by sendfile. It keeps the file open. If the file is truncated into it before it is sent,
// the connection closes.
struct FileRegion {
  std::shared_ptr<File> file;
  std::uint64_t position = 0;
  std::size_t length = 0;
};

// Bytes to send: a list of shared buffers and file regions, so that nothing is copied on the way to the socket.
class Payload {
 public:
  using Part = std::variant<Bytes, FileRegion>;

  Payload() = default;
  explicit Payload(Bytes bytes) { append(std::move(bytes)); }
  explicit Payload(FileRegion region) { append(std::move(region)); }

  void append(Bytes bytes) {
    if (bytes.empty()) return;
    size_ += bytes.size();
    parts_.emplace_back(std::move(bytes));
  }
  void append(FileRegion region) {
    if (region.length == 0) return;
    size_ += region.length;
    parts_.emplace_back(std::move(region));
  }
  void append(const Payload& more) {
    size_ += more.size();
    parts_.insert(parts_.end(), more.parts_.begin(), more.parts_.end());
  }

  std::size_t size() const { return parts_.empty() ? 0 : size_; }
  bool empty() const { return parts_.empty(); }
  bool has_regions() const {
    return std::ranges::any_of(parts_, [](const Part& part) { return std::holds_alternative<FileRegion>(part); });
  }
  const std::vector<Part>& parts() const { return parts_; }

  // As one buffer. Free for a payload that was received, which is one buffer already; else it copies, and reads files.
  Result<Bytes> flatten() const;

 private:
  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace klog
