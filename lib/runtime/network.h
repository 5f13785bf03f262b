// TCP, in frames: a big-endian int32 length, then that many bytes. Kafka's protocol and our own both have this form,
// and knowing it lets the runtime read a large frame straight into one buffer of the right size.
// Threads: the loop only. No callback runs inside the call that caused it, and any may destroy its connection.
#pragma once

#include <memory>

#include "base/address.h"
#include "base/callback.h"
#include "base/result.h"
#include "runtime/payload.h"

namespace klog {

// The cause of a connection's `tls_failed` starts with the peer's address. This says "it" in its place.
inline std::string tls_fault_of(const Error& error) {
  return "it" + error.cause.substr(std::min(error.cause.find(' '), error.cause.size()));
}

class TlsContext;

// Destroying it closes it at once and drops what has not reached the kernel.
class Connection {
 public:
  struct Handlers {
    // A frame without its length. The receiver may write to these bytes, and keep them.
    Callback<Bytes> on_frame;
    // The last call: `message_too_large` for a length outside the limit, `tls_failed` also if only one end speaks
    // TLS, otherwise `network_exception`.
    Callback<const Error&> on_close;
    // Optional: all that was sent has reached the kernel.
    Callback<> on_drained;
  };

  virtual ~Connection() = default;

  // Puts TLS under the frames, as the context's role says. Call it before anything else. A client checks the server's
  // certificate against `host`, unless that is empty.
  virtual void secure(std::shared_ptr<const TlsContext> context, std::string host) = 0;
  // Whom the peer's certificate names, if it showed one. It is known once a frame has arrived.
  virtual std::string peer_subject() const = 0;

  // Starts reading. Call it once.
  virtual void start(Handlers handlers, std::size_t max_frame_size) = 0;
  // For the frames after the one being delivered: a stranger gets a small limit until it has said who it is.
  // A limit of 64 KiB or more may only be lowered, since frames may have been read ahead under it.
  virtual void set_max_frame_size(std::size_t size) = 0;
  // While off, no frame is delivered and the peer's sends back up. A close may go unnoticed until it is on again.
  virtual void set_reading(bool on) = 0;
  // Whether the peer's close has arrived, though frames before it may still be undelivered. It costs a system call.
  virtual bool is_abandoned() const = 0;

  // Queues a frame, adding its length. Frames of one turn of the loop leave together. Ignored after a close.
  virtual void send(Payload frame) = 0;
  virtual std::size_t unsent_bytes() const = 0;

  virtual const Address& local_address() const = 0;
  virtual const Address& remote_address() const = 0;
};

// Destroying it stops listening.
class Listener {
 public:
  virtual ~Listener() = default;
  // With the real port, where 0 was asked for.
  virtual const Address& address() const = 0;
};

class Network {
 public:
  virtual ~Network() = default;

  // An empty host means every interface. A taken port gives `in_use`.
  virtual Result<std::unique_ptr<Listener>> listen(const Address& address,
                                                   Callback<std::unique_ptr<Connection>> on_accept) = 0;
  // Tries each address of the host. `connection_refused` means that the host answered and nothing listens there.
  // It may take minutes to fail, so the caller keeps its own timer, and guards `done` with a Lifetime.
  virtual void connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) = 0;
};

}  // namespace klog
