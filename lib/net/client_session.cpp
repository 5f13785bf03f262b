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
  if (const auto session = std::exchange(session_, {}).lock()) {
    ClientSession::Slot& slot = session->slot(number_);
    slot.outcome = std::move(response);
    session->wake();
  }
}

void Responder::close(std::string reason) {
  if (const auto session = std::exchange(session_, {}).lock()) {
    ClientSession::Slot& slot = session->slot(number_);
    slot.outcome = fail(ErrorCode::invalid_request, std::move(reason));
    slot.holds_back = true;
    session->wake();
  }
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
      advance_{server.runtime_.clock, [this] { advance(); }} {
  connection_->start({.on_frame = [this](Bytes request) { receive(std::move(request)); },
                      .on_close = [this](const Error& why) { close(why); },
                      .on_drained =
                          [this] {
                            if (next_) wake();
                          }},
                     server.limits_.request_bytes);
}

ClientSession::~ClientSession() { server_.queued_bytes_ -= bytes_in_progress_; }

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
  slots_.push_back({.request_size = request.size()});
  conversation_->handle(std::move(request), Responder{weak_from_this(), first_number_ + slots_.size() - 1});
}

void ClientSession::advance() {
  for (; !slots_.empty() && slots_.front().outcome; slots_.pop_front(), ++first_number_) {
    Result<Payload>& outcome = *slots_.front().outcome;
    if (!outcome) return close(outcome.error());
    if (!outcome->empty()) connection_->send(*std::move(outcome));
    bytes_in_progress_ -= slots_.front().request_size;
    server_.queued_bytes_ -= slots_.front().request_size;
    last_active_ = server_.runtime_.clock.now();
  }
  if (next_ && may_start(*next_)) {
    start(*std::exchange(next_, std::nullopt));
    connection_->set_reading(true);
  }
}

void ClientSession::close(const Error& why) {
  if (why.code != ErrorCode::network_exception) {
    server_.runtime_.logger.warn("closing the connection from {}: {}", connection_->remote_address(), why);
  }
  server_.sessions_.erase(std::uint64_t{id_});  // Destroys this.
}

}  // namespace klog::net
