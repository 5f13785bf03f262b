#pragma once

#include <httplib.h>

namespace klog::http {

// The library's server, with one request to a connection, which must be small and come quickly. By itself the library
// would read a line of any length, for any time.
class BoundedServer final : public httplib::Server {
  bool process_and_close_socket(socket_t socket) override;
};

}  // namespace klog::http
