// Files are only appended to, truncated, renamed or deleted: never mapped, overwritten or grown ahead of their content.
// Errors name the path. Their code is `not_found`, `in_use` for a held lock, `no_space`, and otherwise
// `kafka_storage_error`. A sync never fails with `no_space`, which may be tried again.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace klog {

// An open file, which stays readable after it is renamed or deleted.
// Threads: one thread appends and truncates; any thread may read or sync meanwhile.
class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() const = 0;
  // Writes all the parts into the page cache. After an error some of the bytes may be there; size() tells.
  virtual Status append(std::span<const std::string_view> parts) = 0;
  Status append(std::string_view bytes) { return append({&bytes, 1}); }
  // Fills `into`, or less at the end of the file. Returns the count.
  virtual Result<std::size_t> read(std::uint64_t position, std::span<char> into) const = 0;
  virtual Status truncate(std::uint64_t size) = 0;
  // Blocks, so it belongs on a worker. Never retry a failure: the kernel may have dropped the pages.
  virtual Status sync() = 0;

  // Exactly `length` bytes, or an error.
  Result<Bytes> read_exactly(std::uint64_t position, std::size_t length) const;
};

// Released when destroyed, or when the process dies.
class DirectoryLock {
 public:
  virtual ~DirectoryLock() = default;
};

// A new, renamed or deleted name survives a power cut only after sync_directory() of its parent.
// Threads: any.
class Disk {
 public:
  enum class Open : std::uint8_t {
    read_only,
    existing,
    or_create,
    fresh,  // Created, or emptied if it exists.
  };
  struct Entry {
    std::string name;
    bool is_directory = false;
    std::uint64_t size = 0;
  };
  struct Space {
    std::uint64_t total = 0;
    std::uint64_t usable = 0;  // What a process without privileges can still write.
  };

  virtual ~Disk() = default;

  virtual Result<std::shared_ptr<File>> open(const std::string& path, Open mode) = 0;
  // Sorted by name.
  virtual Result<std::vector<Entry>> list(const std::string& directory) = 0;
  // With its missing parents. That it exists is no error.
  virtual Status create_directory(const std::string& path) = 0;
  // A file, which replaces any at `to`, or a directory.
  virtual Status rename(const std::string& from, const std::string& to) = 0;
  // A file, or a directory with all that it holds. That it is missing is no error.
  virtual Status remove(const std::string& path) = 0;
  virtual Status sync_directory(const std::string& path) = 0;
  // Takes the file `.lock` in `directory`, creating it if need be.
  virtual Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) = 0;
  // Of the file system that holds `path`, in bytes. It can block, so it belongs on a worker.
  virtual Result<Space> space(const std::string& path) = 0;
  // How many files and sockets the process may have open.
  virtual std::size_t descriptor_limit() const = 0;

  Result<Bytes> read_file(const std::string& path);
  // Blocks until `path` durably holds `content`. A crash leaves the old content or the new, and maybe `path`.tmp.
  Status replace_file(const std::string& path, std::string_view content);
};

// "." for a bare name, and "/" for "/".
std::string parent_directory(const std::string& path);

}  // namespace klog
