// Blocking sockets. A command asks one question at a time, and must have no threads when it forks the supervisor.
#pragma once

#include <vector>

#include "base/address.h"
#include "devcluster/system.h"
#include "runtime/payload.h"

namespace klog::devcluster {

// The Unix socket `control.sock` in `directory`, whose path may be of any length. Only its owner can connect.
Result<Descriptor> listen_in(const std::string& directory);
Result<Descriptor> connect_in(const std::string& directory, Duration patience);
// For each later send and receive.
void set_patience(const Descriptor& socket, Duration patience);

// Frames have a 32-bit length in front, like Kafka's.
Status send_frame(const Descriptor& socket, const Payload& frame);
Result<Bytes> receive_frame(const Descriptor& socket);

// Whether a broker could listen there. A taken port gives `in_use`.
Status check_can_listen(const Address& address);
// The first of `count` free ports in a row. They are outside the range from which the kernel gives ports to outgoing
// connections, one of which could otherwise take the port of a broker that is down.
// No other dev cluster on this machine picks them while the descriptors that are added to `claims` stay open.
Result<std::uint16_t> find_free_ports(const std::string& host, int count, std::vector<Descriptor>& claims);

}  // namespace klog::devcluster
