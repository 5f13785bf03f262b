// One client's connection. Its requests start in order and are answered in order.
//
// A request starts only when all before it are answered, with one exception: one that may overlap starts as soon as
// all before it have said let_next_start(). That is how produce requests wait for their replicas side by side.
// Threads: the loop only.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "base/latencies.h"
#include "runtime/clock.h"
#include "runtime/network.h"

namespace klog::net {

class ClientServer;
class ClientSession;

// The right to answer one request, now or later. It may outlive the connection, and then does nothing. No call on it
// runs another request or destroys anything: that waits for the end of the loop's turn.
class Responder {
 public:
  Responder(Responder&&) = default;
  Responder& operator=(Responder&&) = delete;
  // Leaving a request unanswered would stall the client for good, so that closes the connection.
  ~Responder();

  // 0 once the connection has closed.
  std::size_t request_size() const;
  // Whether the client has hung up since it sent the request. It costs a system call.
  bool is_abandoned() const;

  // An empty payload sends nothing, which is the answer to acks=0.
  void send(Payload response);
  // Sends a frame even if it is empty.
  void send_frame(Payload response);
  // Sends it, and then closes as below.
  void send_last(Payload response, std::string reason);
  // Closes the connection once earlier requests are answered, and logs why.
  void close(std::string reason);
  // This request has had its effect, and now only waits.
  void let_next_start();
  // Keeps `operation` alive until the request is answered or the connection closes.
  void adopt(std::shared_ptr<void> operation);
  // How long the request takes is added there, which must outlive the connection.
  void time_in(Latencies& latencies);
  // The client is a stranger no more.
  void admit();

 private:
  friend class ClientSession;
  Responder(std::weak_ptr<ClientSession> session, std::uint64_t number)
      : session_{std::move(session)}, number_{number} {}

  void finish(std::optional<Payload> response, std::optional<std::string> reason_to_close);

  std::weak_ptr<ClientSession> session_;
  std::uint64_t number_;
};

// What gives one connection's requests their meaning.
class Conversation {
 public:
  virtual ~Conversation() = default;
  // Whether it will call Responder::admit(). Until then the client has little time, and before a login little room.
  virtual bool starts_with_stranger() const { return false; }
  virtual bool starts_with_login() const { return false; }
  virtual bool may_overlap(const Bytes& request) const = 0;
  virtual void handle(Bytes request, Responder responder) = 0;
};

class ClientSession : public std::enable_shared_from_this<ClientSession> {
 public:
  // A connection is not read from while it is past any of these.
  static constexpr std::size_t max_requests_in_progress = 1024;
  static constexpr std::size_t max_bytes_in_progress = std::size_t{32} << 20;
  static constexpr std::size_t max_unsent_bytes = std::size_t{4} << 20;
  static constexpr std::size_t max_strangers_request = 16 << 10;
  static constexpr Duration max_strangers_time = 10s;

  ClientSession(ClientServer& server, std::uint64_t id, std::unique_ptr<Connection> connection,
                std::unique_ptr<Conversation> conversation);
  ~ClientSession();

  // Sends what is ready and starts what may start, at the end of the loop's turn.
  void wake() { advance_.request(); }
  Instant last_active() const { return last_active_; }

 private:
  friend class Responder;

  struct Slot {
    std::size_t request_size = 0;
    bool holds_back = true;
    bool is_answered = false;
    std::optional<Payload> response;
    std::optional<std::string> reason_to_close;
    Instant started;
    Latencies* latencies = nullptr;
    std::shared_ptr<void> operation;
  };

  Slot& slot(std::uint64_t number) { return slots_[number - first_number_]; }
  void admit();
  void receive(Bytes request);
  bool may_start(const Bytes& request) const;
  void start(Bytes request);
  void advance();
  void close(const Error& why);

  ClientServer& server_;
  std::uint64_t id_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Conversation> conversation_;
  std::deque<Slot> slots_;  // Requests that have started, oldest first.
  std::uint64_t first_number_ = 0;
  std::size_t bytes_in_progress_ = 0;
  std::optional<Bytes> next_;  // Read but not started. Reading pauses meanwhile.
  Instant last_active_;
  Deferred advance_;
  Timer strangers_deadline_;
};

}  // namespace klog::net
