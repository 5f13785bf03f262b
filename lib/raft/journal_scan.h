// Reads the bytes of a journal, for a node that starts and for `klog dump-segment` alike.
#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "raft/entry.h"

namespace klog::raft {

struct JournalScan {
  Replica owner;
  Write stored;                 // The sum of all writes.
  std::uint64_t good_size = 0;  // 0 if even the header is bad.
  // What is wrong at `good_size`. Without it, any bytes from there on are a write that a crash cut short.
  std::optional<std::string> damage;
};

// `visit` sees each write and its position. Only a format that this release does not know is an error.
Result<JournalScan> scan_journal(std::string_view path, const Bytes& content,
                                 const std::function<void(std::uint64_t, const Write&)>& visit = {});

}  // namespace klog::raft
