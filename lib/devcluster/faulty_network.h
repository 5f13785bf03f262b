#pragma once

#include <map>

#include "runtime/clock.h"
#include "runtime/network.h"

namespace klog::devcluster {

// A broker's network, which can be made slow or be cut off from its peers. With neither, a frame costs one more test.
// It must outlive its listeners and connections.
// Threads: the loop only.
class FaultyNetwork final : public Network {
 public:
  // Peers are whoever comes to `peer_port`, and all that the broker connects to.
  FaultyNetwork(Network& plain, Clock& clock, std::uint16_t peer_port)
      : plain_{plain}, clock_{clock}, peer_port_{peer_port} {}

  Result<std::unique_ptr<Listener>> listen(const Address& address,
                                           Callback<std::unique_ptr<Connection>> on_accept) override;
  void connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) override;

  // While `isolated`, connections with peers stay open and carry nothing either way, as behind a firewall that drops
  // packets. Every frame leaves `delay` after it was sent.
  void set_faults(bool isolated, Duration delay);

 private:
  class FaultyConnection;

  Network& plain_;
  Clock& clock_;
  std::uint16_t peer_port_;
  bool isolated_ = false;
  Duration delay_{};
  std::uint64_t next_number_ = 0;
  std::map<std::uint64_t, FaultyConnection*> connections_;
};

}  // namespace klog::devcluster
