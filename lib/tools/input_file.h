// Reading files, pipes and terminals in a way that another thread can cut short.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"
#include "runtime/posix/descriptor.h"

namespace klog::tools {

// Threads: any may ring.
class Doorbell {
 public:
  Doorbell();

  void ring() const;
  // Waits until `fd` can be read, and gives true, or until the bell has rung, and gives false.
  bool await_readable(int fd) const;

 private:
  posix::Descriptor event_;
};

// The path "-" is standard input.
class InputFile {
 public:
  // What open() would say, without taking a descriptor or disturbing a pipe's writer.
  static Status check(const std::string& path);
  // The bytes that are left to read. Only a regular file knows.
  static std::optional<std::int64_t> size_of(const std::string& path);
  static Result<InputFile> open(const std::string& path);

  // As much as is there, up to a block, valid until the next call. Empty at the end; nothing if the bell rang first.
  Result<std::optional<std::string_view>> read(const Doorbell& bell);

 private:
  InputFile(std::string path, posix::Descriptor file);

  std::string path_;
  posix::Descriptor file_;
  Bytes block_;
};

}  // namespace klog::tools
