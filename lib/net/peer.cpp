#include "net/peer.h"

#include "net/peer_handshake.h"

namespace klog::net {

std::string_view name_of(Service service) {
  switch (service) {
    case Service::raft:
      return "raft";
    case Service::controller:
      return "controller";
    case Service::replication:
      return "replication";
    case Service::transactions:
      return "transactions";
  }
  return "unknown";
}

Link::Link(std::unique_ptr<Connection> connection, Handlers handshake) : connection_{std::move(connection)} {
  start(std::move(handshake));
  connection_->start({.on_frame = [this](Bytes frame) { std::shared_ptr{handlers_}->on_message(std::move(frame)); },
                      .on_close = [this](const Error& error) { std::shared_ptr{handlers_}->on_close(error); },
                      .on_drained =
                          [this] {
                            if (handlers_->on_drained) std::shared_ptr{handlers_}->on_drained();
                          }},
                     max_handshake_size);
}

void Link::establish(const Identity& peer, PeerVersion version) {
  peer_ = peer;
  version_ = version;
  connection_->set_max_frame_size(max_peer_message_size);
}

}  // namespace klog::net
