// What the metadata log sets on top of a node's own settings. A topic's value wins, then that of the one broker, then
// that of all brokers.
#pragma once

#include "config/settings.h"
#include "metadata/image.h"

namespace klog::metadata {

// The winner for a topic that has the settings `own`, or null. Without a broker, only what holds for all of them
// counts.
const std::string* find_override(const Image& image, std::optional<NodeId> broker, const Configs& own,
                                 const config::Setting& setting);

// All winners, under their topic names.
Configs overrides_of(const Image& image, std::optional<NodeId> broker, Configs own);

}  // namespace klog::metadata
