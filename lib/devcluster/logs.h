// What the brokers printed.
#pragma once

#include <functional>

#include "devcluster/layout.h"

namespace klog::devcluster {

// Gives `each` the lines of these brokers, merged by the time with which they start. Memory does not grow with them.
void read_logs(const Layout& layout, const std::vector<NodeId>& ids,
               const std::function<void(NodeId, std::string_view)>& each);

// The last line of a broker's log, which for one that refused to start is its error. Empty if there is none.
std::string last_words(const Layout& layout, NodeId id);

}  // namespace klog::devcluster
