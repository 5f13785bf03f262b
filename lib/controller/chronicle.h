#pragma once

#include <vector>

#include "base/event.h"
#include "metadata/image.h"

namespace klog::controller {

// The events of an entry that is about to change `image`. `why` is a clause, such as "broker 2 is stopping"; it is
// empty if the entry is what a leader or a client has asked for.
std::vector<Event> chronicle(const metadata::Image& image, const metadata::Records& records, std::string_view why);

}  // namespace klog::controller
