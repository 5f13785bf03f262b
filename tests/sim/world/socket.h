#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "base/time.h"
#include "runtime/network.h"

namespace klog::sim {

class Host;
class Process;
class World;

// The state of one direction between two hosts.
struct Route {
  Duration latency(World& world) const;

  bool cut = false;
  Duration extra_delay{};
};

// The kernel's side of one end of a connection, which outlives the Connection that a process holds.
// A frame waits in the sender's `unsent_` until the window has room, then in the receiver's `incoming_`.
class Socket : public std::enable_shared_from_this<Socket> {
 public:
  // `inbound` is the route from the peer to here.
  Socket(Process& process, const Route& inbound, Address local);
  static void join(const std::shared_ptr<Socket>& a, const std::shared_ptr<Socket>& b);
  // The process's handle, whose destruction closes the socket.
  std::unique_ptr<Connection> open();

  Process& process() const { return process_; }
  const Host& host() const;
  bool connects(const Host& from, const Host& to) const;

  // The peer gets what is on its way, then a close.
  void close();
  // The machine lost power: the peer is told nothing.
  void vanish();
  // What is on its way here is lost, and a close comes in its place.
  void reset();
  // Schedules the next delivery. Call it when something that held frames up may have changed.
  void pump();

 private:
  friend class SimConnection;

  struct Packet {
    Instant arrival;
    std::optional<Payload> frame;  // None closes the connection.
  };

  void send(Payload frame);
  void request_flush();
  void flush();
  void receive(std::optional<Payload> frame);
  bool is_abandoned() const;
  bool can_deliver() const;
  void deliver();
  void hand_over(Packet packet);
  void close_with(const Error& error);

  Process& process_;
  World& world_;
  const Route& inbound_;
  Address local_, remote_;
  std::weak_ptr<Socket> peer_;
  const Host* peer_host_ = nullptr;
  std::shared_ptr<Socket> vanished_peer_;  // Kept so that it can answer with a reset.

  std::shared_ptr<Connection::Handlers> handlers_;  // Shared with the running call, which may destroy the connection.
  std::size_t max_frame_size_ = 0;
  bool reading_ = true;
  bool closed_ = false;
  bool vanished_ = false;
  bool flush_scheduled_ = false;
  bool delivery_scheduled_ = false;

  std::deque<Payload> unsent_;
  std::size_t unsent_bytes_ = 0;
  std::deque<Packet> incoming_;
  std::size_t incoming_bytes_ = 0;
};

}  // namespace klog::sim
