#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/network.h"
#include "sim/world/socket.h"

namespace klog::sim {

// The network between the hosts: who listens where, the routes, and every socket.
class Fabric {
 public:
  using OnAccept = Callback<std::unique_ptr<Connection>>;
  using OnConnect = Callback<Result<std::unique_ptr<Connection>>>;

  explicit Fabric(World& world) : world_{world} {}

  Result<std::unique_ptr<Listener>> listen(Process& process, Address address, OnAccept on_accept);
  void connect(Process& process, const Address& address, OnConnect done);

  Route& route(const Host& from, const Host& to) { return routes_[{&from, &to}]; }
  void heal_all();
  // Moves on whatever a cut link, a pause or a power cut no longer holds up.
  void stir();

  void close_all_of(const Process& process);
  void silence(const Host& host);
  void reset_connections(const Host& a, const Host& b);

 private:
  struct Port {
    Process& process;
    Address address;
    OnAccept on_accept;
  };
  struct Attempt {
    Process& process;
    Address address;
    OnConnect done;
    Instant deadline;
  };
  class OpenPort;

  std::shared_ptr<Port> find_port(const Host& host, std::uint16_t number);
  std::uint16_t free_port(const Host& host);
  void knock(Attempt attempt, Host& target);
  void establish(Attempt attempt, const std::shared_ptr<Port>& port);
  void answer(Attempt attempt, Duration delay, Result<std::unique_ptr<Connection>> result);
  std::vector<std::shared_ptr<Socket>> sockets();

  World& world_;
  std::map<std::pair<const Host*, const Host*>, Route> routes_;
  std::map<Address, std::weak_ptr<Port>> ports_;
  std::vector<std::weak_ptr<Socket>> sockets_;
  std::uint32_t ports_given_ = 0;
};

}  // namespace klog::sim
