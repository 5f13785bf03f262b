#pragma once

#include <string>

#include "base/result.h"

namespace klog::devcluster {

// Makes the directory `data` what a power cut would leave at worst: without any append, truncation or change of a name
// that the JournaledDisk with this `folder` has not seen synced. Then it deletes `folder`. That disk's process is gone.
Status roll_back(const std::string& data, const std::string& folder);

}  // namespace klog::devcluster
