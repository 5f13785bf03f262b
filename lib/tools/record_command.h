#pragma once

#include <string>

#include "base/ids.h"
#include "base/result.h"
#include "record/record.h"

namespace klog::tools {

// Runs `command` in /bin/sh on our stdout and stderr, and waits for it. The value is its stdin, and the rest of the
// record is in its environment. Any exit status but 0 is an error.
// Threads: any number at once.
Status run_for_record(const std::string& command, const TopicPartition& partition, const record::Record& record);

}  // namespace klog::tools
