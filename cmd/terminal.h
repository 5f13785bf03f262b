// What the terminal behind a descriptor can show.
#pragma once

#include <cstddef>
#include <optional>

namespace klog::cmd {

// Nothing unless `fd` is a terminal. One that does not know its size has COLUMNS, or else 80.
std::optional<std::size_t> terminal_width(int fd);

// Whether `fd` is a terminal that understands escape sequences.
bool takes_escapes(int fd);

// Whether the user's locale says that more than ASCII can be shown.
bool terminal_is_unicode();

}  // namespace klog::cmd
