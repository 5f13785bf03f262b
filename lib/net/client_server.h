// The side of a broker that Kafka clients connect to: it keeps each connection's requests in order and within budget,
// and knows nothing of what they mean.
// Threads: the loop only.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/certificates.h"
#include "net/client_session.h"
#include "runtime/runtime.h"

namespace klog::net {

struct ClientLimits {
  std::size_t request_bytes = 0;  // Of one request.
  std::size_t queued_bytes = 0;   // Of all requests in progress.
  std::size_t connections = 0;
  Duration idle_time = forever;
};

class ClientServer {
 public:
  // Makes the handler for a new connection to the named listener.
  using Greeter = std::move_only_function<std::unique_ptr<Conversation>(const std::string&, const Connection&)>;

  ClientServer(Runtime runtime, ClientLimits limits, Greeter greeter);

  // Returns the address that was bound. Clients may connect at once, but are not read from before open().
  // With certificates, they must speak TLS.
  Result<Address> listen(std::string name, const Address& address,
                         std::shared_ptr<Certificates> certificates = nullptr);
  void open();
  std::size_t connection_count() const { return sessions_.size(); }

 private:
  friend class ClientSession;

  void accept(const std::string& listener, std::unique_ptr<Connection> connection);
  void close_idle_sessions();
  bool may_complain_of_stranger();

  Runtime runtime_;
  ClientLimits limits_;
  Greeter greeter_;
  bool open_ = false;
  bool warned_of_limit_ = false;
  std::size_t queued_bytes_ = 0;
  std::uint64_t next_session_ = 0;
  std::map<std::uint64_t, std::shared_ptr<ClientSession>> sessions_;
  std::vector<std::unique_ptr<Listener>> listeners_;
  Timer idle_timer_;
  Instant complaints_since_;
  int complaint_count_ = 0;
};

}  // namespace klog::net
