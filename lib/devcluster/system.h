// The few things that a dev cluster needs from the operating system, beyond what Disk offers.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "runtime/disk.h"
#include "runtime/posix/descriptor.h"

namespace klog::devcluster {

using posix::Descriptor;

// "cannot `action`: " and the words for errno.
std::unexpected<Error> system_failure(std::string_view action);

std::string absolute_path(const std::string& path);
bool path_exists(const std::string& path);
// Never inherited by a program that is run.
Result<Descriptor> open_path(const std::string& path, int flags);
// Without a sync: for files that every start writes again.
Status write_file(const std::string& path, std::string_view content);
// Appends the bytes from `start` up to `end` of one file to another.
Status copy_bytes(const File& from, std::uint64_t start, std::uint64_t end, File& to);

// Locks the file `dev-cluster.lock` in `directory`, or fails with `in_use`. Unlike Disk::lock() it gives the
// descriptor, as the lock passes to the supervisor and holds until the last copy is closed.
Result<Descriptor> lock_directory(const std::string& directory);

// Asks `done` until it says yes or fails, at first every millisecond. False if `patience` runs out.
Result<bool> poll_until(Duration patience, const std::function<Result<bool>()>& done);

}  // namespace klog::devcluster
