#pragma once

#include "base/logger.h"
#include "metadata/image.h"

namespace klog::controller {

// By what right a partition's new leader has its place.
enum class Succession : std::uint8_t { clean, longest_log, unclean };
Succession succession(const metadata::Partition& last, const metadata::Partition& next);

// Tells the operator what an entry is about to do to `image`: a line for each broker, topic and unclean election, and
// one for all other changes to partitions, of which the debug level has the details.
void narrate(Logger& logger, const metadata::Image& image, const metadata::Records& records);

}  // namespace klog::controller
