// `klog dump-segment` for klog's metadata log, which is Raft's journal and no segment.
#pragma once

#include <functional>

#include "tools/dump_printer.h"

namespace klog::tools {

// Prints every write in the order of the file, so also entries that a later write replaced. Gives the number of
// metadata records. Only a format that this release does not know is an error.
Result<std::int64_t> dump_journal(std::string_view path, const Bytes& content, DumpPrinter& printer,
                                  const std::function<void(std::uint64_t position, std::string_view what)>& damage);

}  // namespace klog::tools
