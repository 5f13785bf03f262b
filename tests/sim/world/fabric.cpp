#include "sim/world/fabric.h"

#include "sim/world/process.h"
#include "sim/world/world.h"

namespace klog::sim {
namespace {

// Roughly Linux's: how often an unanswered connect is sent again, and for how long.
constexpr Duration connect_interval = 1s;
constexpr Duration connect_patience = 127s;

}  // namespace

class Fabric::OpenPort final : public Listener {
 public:
  explicit OpenPort(std::shared_ptr<Port> port) : port_{std::move(port)} {}
  const Address& address() const override { return port_->address; }

 private:
  std::shared_ptr<Port> port_;
};

Result<std::unique_ptr<Listener>> Fabric::listen(Process& process, Address address, OnAccept on_accept) {
  const Host& host = process.host();
  if (address.port == 0) address.port = free_port(host);
  if (find_port(host, address.port)) return fail(ErrorCode::in_use, fmt::format("{} is already in use", address));
  auto port = std::make_shared<Port>(process, address, std::move(on_accept));
  ports_[host.address(address.port)] = port;
  return std::make_unique<OpenPort>(std::move(port));
}

std::shared_ptr<Fabric::Port> Fabric::find_port(const Host& host, std::uint16_t number) {
  const auto found = ports_.find(host.address(number));
  const auto port = found == ports_.end() ? nullptr : found->second.lock();
  return port && port->process.alive() ? port : nullptr;
}

std::uint16_t Fabric::free_port(const Host& host) {
  while (true) {
    const auto number = static_cast<std::uint16_t>(32768 + ports_given_++ % 28000);
    if (!find_port(host, number)) return number;
  }
}

void Fabric::connect(Process& process, const Address& address, OnConnect done) {
  Attempt attempt{process, address, std::move(done), world_.now() + connect_patience};
  const bool local = address.host.empty() || address.host == "localhost" || address.host == "127.0.0.1";
  Host* target = local ? &process.host() : world_.find_host(address.host);
  if (!target) {
    return answer(std::move(attempt), 1ms,
                  fail(ErrorCode::network_exception, fmt::format("cannot resolve {}", address)));
  }
  world_.after(route(process.host(), *target).latency(world_),
               [this, target, attempt = std::move(attempt)]() mutable { knock(std::move(attempt), *target); });
}

void Fabric::knock(Attempt attempt, Host& target) {
  if (!attempt.process.alive()) return;
  const Host& origin = attempt.process.host();
  const auto give_up = [&](ErrorCode code, std::string_view why) {
    auto error = fail(code, fmt::format("cannot connect to {}: {}", attempt.address, why));
    answer(std::move(attempt), route(target, origin).latency(world_), std::move(error));
  };
  if (!target.powered() || route(origin, target).cut || route(target, origin).cut) {
    if (world_.now() >= attempt.deadline) return give_up(ErrorCode::network_exception, "connection timed out");
    return world_.after(connect_interval,
                        [this, &target, attempt = std::move(attempt)]() mutable { knock(std::move(attempt), target); });
  }
  const auto port = find_port(target, attempt.address.port);
  if (!port) return give_up(ErrorCode::connection_refused, "connection refused");
  establish(std::move(attempt), port);
}

void Fabric::establish(Attempt attempt, const std::shared_ptr<Port>& port) {
  const Host &origin = attempt.process.host(), &target = port->process.host();
  const auto near = std::make_shared<Socket>(attempt.process, route(target, origin), origin.address(free_port(origin)));
  const auto far = std::make_shared<Socket>(port->process, route(origin, target), target.address(port->address.port));
  Socket::join(near, far);
  sockets_.insert(sockets_.end(), {near, far});
  port->process.defer([listening = std::weak_ptr{port}, connection = far->open()]() mutable {
    if (const auto still_open = listening.lock()) still_open->on_accept(std::move(connection));
  });
  answer(std::move(attempt), route(target, origin).latency(world_), near->open());
}

void Fabric::answer(Attempt attempt, Duration delay, Result<std::unique_ptr<Connection>> result) {
  world_.schedule(&attempt.process, world_.now() + delay,
                  [done = std::move(attempt.done), result = std::move(result)]() mutable { done(std::move(result)); });
}

std::vector<std::shared_ptr<Socket>> Fabric::sockets() {
  std::erase_if(sockets_, [](const auto& socket) { return socket.expired(); });
  return {sockets_.begin(), sockets_.end()};
}

void Fabric::heal_all() {
  for (auto& [ends, route] : routes_) route = {};
  stir();
}

void Fabric::stir() {
  for (const auto& socket : sockets()) socket->pump();
}

void Fabric::close_all_of(const Process& process) {
  for (const auto& socket : sockets()) {
    if (&socket->process() == &process) socket->close();
  }
}

void Fabric::silence(const Host& host) {
  for (const auto& socket : sockets()) {
    if (&socket->host() == &host) socket->vanish();
  }
}

void Fabric::reset_connections(const Host& a, const Host& b) {
  for (const auto& socket : sockets()) {
    if (socket->connects(a, b) || socket->connects(b, a)) socket->reset();
  }
}

}  // namespace klog::sim
