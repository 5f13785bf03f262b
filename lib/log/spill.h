#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/disk.h"

namespace klog::log {

// A list of entries, each a number and some bytes, that keeps only its newest in memory. Many share one scratch file,
// which must outlive them.
// Threads: any one.
class Spill {
 public:
  Spill(File& scratch, std::size_t chunk_size) : scratch_{&scratch}, chunk_size_{chunk_size} {}

  bool empty() const { return chunks_.empty() && newest_.empty(); }
  Status add(std::uint64_t number, std::string_view bytes = {});
  // Visits the entries in order, and forgets them.
  Status drain(const std::function<Status(std::uint64_t, std::string_view)>& visit);

 private:
  struct Chunk {
    std::uint64_t position;
    std::size_t size;
    std::uint32_t crc;
  };

  File* scratch_;
  std::size_t chunk_size_;
  std::vector<Chunk> chunks_;
  std::string newest_;
};

}  // namespace klog::log
