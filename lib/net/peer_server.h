#pragma once

#include <map>
#include <memory>
#include <string>

#include "net/peer_handshake.h"
#include "runtime/runtime.h"

namespace klog::net {

// The peer port. It answers handshakes, and hands each link to the service that the dialer asked for.
// Threads: the loop only.
class PeerServer {
 public:
  using Acceptor = Callback<std::unique_ptr<Link>>;

  // `self` must outlive the server. A taken port gives `in_use`.
  static Result<std::unique_ptr<PeerServer>> listen(Runtime runtime, const Identity& self, const Address& address);

  // With the real port, where 0 was asked for.
  const Address& address() const { return listener_->address(); }

  // The acceptor starts the link or drops it; guard it with a Lifetime. Dialers of a service that nobody serves are
  // turned away, and try again.
  void serve(Service service, Acceptor on_link) { services_[service] = std::move(on_link); }

 private:
  struct Visitor {
    std::unique_ptr<Link> link;
    std::unique_ptr<Timer> deadline;
    bool refused = false;
    std::string challenge;
  };

  PeerServer(Runtime runtime, const Identity& self) : runtime_{runtime}, self_{self} {}

  void admit(std::unique_ptr<Connection> connection);
  void answer(std::uint64_t ticket, const Bytes& frame);
  // The server's proof, which is empty without secrets. Nothing if the visitor has been challenged or refused.
  std::optional<std::string> authenticate(Visitor& visitor, const Hello& hello);
  void dismiss(std::uint64_t ticket, std::string_view reason);
  void complain(const Link& link, std::string_view reason);

  Runtime runtime_;
  const Identity& self_;
  std::map<Service, Acceptor> services_;
  std::map<std::uint64_t, Visitor> visitors_;  // Connections in their handshake, oldest first.
  std::uint64_t next_ticket_ = 0;
  std::map<std::string, Instant> complaints_;  // When each was last logged.
  std::unique_ptr<Listener> listener_;
};

}  // namespace klog::net
