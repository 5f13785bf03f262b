#pragma once

#include <list>
#include <memory>

#include "runtime/posix/mailbox.h"
#include "runtime/posix/tcp.h"

namespace klog::posix {

// The real Network. It owns the connects that are under way.
class TcpNetwork final : public Network {
 public:
  TcpNetwork(Poller& poller, Scheduler& scheduler, Logger& logger, std::shared_ptr<Mailbox> mailbox);
  ~TcpNetwork() override;

  Result<std::unique_ptr<Listener>> listen(const Address& address,
                                           Callback<std::unique_ptr<Connection>> on_accept) override;
  void connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) override;

 private:
  class Attempt;

  TcpContext context_;
  std::shared_ptr<Mailbox> mailbox_;  // Shared with threads that look up names, which nobody waits for.
  std::list<Attempt> attempts_;
};

}  // namespace klog::posix
