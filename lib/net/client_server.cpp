#include "net/client_server.h"

namespace klog::net {

ClientServer::ClientServer(Runtime runtime, ClientLimits limits, Greeter greeter)
    : runtime_{runtime}, limits_{limits}, greeter_{std::move(greeter)}, idle_timer_{runtime.clock} {}

Result<Address> ClientServer::listen(std::string name, const Address& address,
                                     std::shared_ptr<Certificates> certificates) {
  auto on_accept = [this, name = std::move(name),
                    certificates = std::move(certificates)](std::unique_ptr<Connection> connection) {
    if (certificates) connection->secure(certificates->current(), {});
    accept(name, std::move(connection));
  };
  auto listener = KLOG_TRY(runtime_.network.listen(address, std::move(on_accept)));
  return listeners_.emplace_back(std::move(listener))->address();
}

void ClientServer::open() {
  if (std::exchange(open_, true)) return;
  for (const auto& [id, session] : sessions_) session->wake();
}

void ClientServer::accept(const std::string& listener, std::unique_ptr<Connection> connection) {
  const bool full = sessions_.size() >= limits_.connections;
  if (!std::exchange(warned_of_limit_, full) && full) {
    runtime_.logger.warn("refusing clients: {} are connected, the most that max.connections and ulimit -n allow",
                         sessions_.size());
  }
  if (full) return;

  const std::uint64_t id = next_session_++;
  auto conversation = greeter_(listener, *connection);
  sessions_.emplace(id, std::make_shared<ClientSession>(*this, id, std::move(connection), std::move(conversation)));
  if (!idle_timer_.pending()) close_idle_sessions();
}

bool ClientServer::may_complain_of_stranger() {
  constexpr int most_in_a_minute = 100;
  if (const Instant now = runtime_.clock.now(); now - complaints_since_ >= 1min) {
    complaints_since_ = now;
    complaint_count_ = 0;
  }
  return ++complaint_count_ <= most_in_a_minute;
}

void ClientServer::close_idle_sessions() {
  if (limits_.idle_time == forever) return;
  const Instant now = runtime_.clock.now();
  std::erase_if(sessions_, [&](const auto& entry) { return now - entry.second->last_active() >= limits_.idle_time; });
  if (!sessions_.empty()) idle_timer_.after(limits_.idle_time / 4, [this] { close_idle_sessions(); });
}

}  // namespace klog::net
