#pragma once

#include <list>
#include <memory>

#include "runtime/posix/network_thread.h"

namespace klog::posix {

// The real Network. It owns the connects that are under way, and the network threads.
class TcpNetwork final : public Network {
 public:
  TcpNetwork(Reactor& loop, Logger& logger);
  ~TcpNetwork() override;

  // See EventLoop::start_network_threads().
  Status start_threads(std::size_t processors);

  Result<std::unique_ptr<Listener>> listen(const Address& address,
                                           Callback<std::unique_ptr<Connection>> on_accept) override;
  void connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) override;

 private:
  class Attempt;

  std::unique_ptr<Connection> serve(SharedSocket socket);

  Reactor& loop_;
  TcpContext context_;
  std::unique_ptr<NetworkThread> acceptor_;
  std::vector<std::unique_ptr<NetworkThread>> processors_;
  std::size_t served_ = 0;
  std::list<Attempt> attempts_;
};

}  // namespace klog::posix
