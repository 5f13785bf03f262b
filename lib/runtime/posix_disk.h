#pragma once

#include "runtime/disk.h"

namespace klog {

// The machine's own files. It has no state, so tools that need no loop make one where they need it.
// Threads: any.
class PosixDisk final : public Disk {
 public:
  Result<std::shared_ptr<File>> open(const std::string& path, Open mode) override;
  Result<std::vector<Entry>> list(const std::string& directory) override;
  Status create_directory(const std::string& path) override;
  Status rename(const std::string& from, const std::string& to) override;
  Status remove(const std::string& path) override;
  Status sync_directory(const std::string& path) override;
  Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) override;
  Result<Space> space(const std::string& path) override;
  std::size_t descriptor_limit() const override;
};

}  // namespace klog
