#include "net/client_session.h"

#include "net/client_server.h"

namespace klog::net {

Responder::~Responder() {
  if (!session_.expired()) close("a request was dropped without an answer");
}

std::size_t Responder::request_size() const {
  const auto session = session_.lock();
  return session ? session->slot(number_).request_size : 0;
}

bool Responder::is_abandoned() const {
  const auto session = session_.lock();
  return !session || session->connection_->is_abandoned();
}

void Responder::send(Payload response) {
  finish(response.empty() ? std::nullopt : std::optional{std::move(response)}, {});
}
void Responder::send_frame(Payload response) { finish(std::move(response), {}); }
void Responder::send_last(Payload response, std::string reason) { finish(std::move(response), std::move(reason)); }
void Responder::close(std::string reason) { finish({}, std::move(reason)); }

void Responder::finish(std::optional<Payload> response, std::optional<std::string> reason_to_close) {
  if (const auto session = std::exchange(session_, {}).lock()) {
    ClientSession::Slot& slot = session->slot(number_);
    slot.is_answered = true;
    slot.holds_back |= reason_to_close.has_value();
    slot.response = std::move(response);
    slot.reason_to_close = std::move(reason_to_close);
    session->wake();
  }
}

void Responder::time_in(Latencies& latencies) {
  if (const auto session = session_.lock()) session->slot(number_).latencies = &latencies;
}

void Responder::admit() {
  if (const auto session = session_.lock()) session->admit();
}

void Responder::let_next_start() {
  if (const auto session = session_.lock()) {
    session->slot(number_).holds_back = false;
    if (session->next_) session->wake();
  }
}

void Responder::adopt(std::shared_ptr<void> operation) {
  if (const auto session = session_.lock()) session->slot(number_).operation = std::move(operation);
}

ClientSession::ClientSession(ClientServer& server, std::uint64_t id, std::unique_ptr<Connection> connection,
                             std::unique_ptr<Conversation> conversation)
    : server_{server},
      id_{id},
      connection_{std::move(connection)},
      conversation_{std::move(conversation)},
      last_active_{server.runtime_.clock.now()},
      advance_{server.runtime_.clock, [this] { advance(); }},
      strangers_deadline_{server.runtime_.clock} {
  std::size_t limit = server.limits_.request_bytes;
  if (conversation_->starts_with_login()) limit = std::min(limit, max_strangers_request);
  if (conversation_->starts_with_stranger()) {
    strangers_deadline_.after(max_strangers_time, [this] {
      close({ErrorCode::request_timed_out, fmt::format("it has not authenticated in {} s", max_strangers_time / 1s)});
    });
  }
  connection_->start({.on_frame = [this](Bytes request) { receive(std::move(request)); },
                      .on_close = [this](const Error& why) { close(why); },
                      .on_drained =
                          [this] {
                            if (next_) wake();
                          }},
                     limit);
}

ClientSession::~ClientSession() { server_.queued_bytes_ -= bytes_in_progress_; }

void ClientSession::admit() {
  strangers_deadline_.cancel();
  connection_->set_max_frame_size(server_.limits_.request_bytes);
}

void ClientSession::receive(Bytes request) {
  last_active_ = server_.runtime_.clock.now();
  if (may_start(request)) return start(std::move(request));
  next_ = std::move(request);
  connection_->set_reading(false);
}

bool ClientSession::may_start(const Bytes& request) const {
  if (!server_.open_ || connection_->unsent_bytes() > max_unsent_bytes) return false;
  // One request is always let in, so that a client that hoards the budget cannot starve the others.
  if (slots_.empty()) return true;
  return !slots_.back().holds_back && conversation_->may_overlap(request) && slots_.size() < max_requests_in_progress &&
         bytes_in_progress_ < max_bytes_in_progress && server_.queued_bytes_ < server_.limits_.queued_bytes;
}

void ClientSession::start(Bytes request) {
  bytes_in_progress_ += request.size();
  server_.queued_bytes_ += request.size();
  slots_.push_back({.request_size = request.size(), .started = last_active_});
  conversation_->handle(std::move(request), Responder{weak_from_this(), first_number_ + slots_.size() - 1});
}

void ClientSession::advance() {
  for (; !slots_.empty() && slots_.front().is_answered; slots_.pop_front(), ++first_number_) {
    Slot& done = slots_.front();
    if (done.response) connection_->send(*std::move(done.response));
    if (done.reason_to_close) return close({ErrorCode::invalid_request, *done.reason_to_close});
    bytes_in_progress_ -= done.request_size;
    server_.queued_bytes_ -= done.request_size;
    last_active_ = server_.runtime_.clock.now();
    if (done.latencies != nullptr) done.latencies->add(last_active_ - done.started);
  }
  if (next_ && may_start(*next_)) {
    start(*std::exchange(next_, std::nullopt));
    connection_->set_reading(true);
  }
}

void ClientSession::close(const Error& why) {
  // Anybody can be a stranger, as often as they like.
  if (why.code != ErrorCode::network_exception &&
      (!strangers_deadline_.pending() || server_.may_complain_of_stranger())) {
    const Address& remote = connection_->remote_address();
    const bool names_remote = why.code == ErrorCode::tls_failed && why.cause.starts_with(remote.to_string());
    const std::string cause = names_remote ? tls_fault_of(why) : why.message();
    Event event{.type = EventType::connection_closed,
                .message = fmt::format("closing the connection from {}: {}", remote, cause),
                .repeat_key = cause};
    server_.runtime_.logger.tell(LogLevel::warn, std::move(event).with("host", remote.host).with("cause", cause));
  }
  server_.sessions_.erase(std::uint64_t{id_});  // Destroys this.
}

}  // namespace klog::net
