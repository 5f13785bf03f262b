// What a handler gets beside its request: who asks, and the right to answer.
#pragma once

#include <memory>
#include <string>

#include "broker/refused_batches.h"
#include "broker/witness.h"
#include "controller/decision.h"
#include "net/client_session.h"
#include "protocol/framing.h"

namespace klog::broker {

class Login;

// The client at the other end of a connection.
struct Caller {
  std::string listener;
  std::string principal;         // Empty until it has authenticated.
  std::shared_ptr<Login> login;  // Only while it logs in with SASL.
  std::string arrived_at;        // The host of ours that it connected to.
  std::string host;              // Where it connected from.
  std::string client_id;         // As of its latest request.
  RefusedBatches refusals;
  std::optional<Witness> witness;
  std::optional<Instant> leaderless_since;  // When Metadata began to name no leader, as this broker is cut off.
};

// Move-only, and may be kept for later; the connection sends replies in request order.
template <class Response>
class Reply {
 public:
  Reply(net::Responder responder, std::shared_ptr<Caller> caller, const protocol::RequestHeader& header)
      : responder_{std::move(responder)},
        caller_{std::move(caller)},
        version_{header.version},
        correlation_id_{header.correlation_id} {}

  Caller& caller() const { return *caller_; }
  protocol::Version version() const { return version_; }

  void send(const Response& response) {
    if (tamper_) [[unlikely]] {
      Response changed = response;
      return std::exchange(tamper_, nullptr)(changed) ? send(changed)
                                                      : responder_.close("its request failed, and gets no response");
    }
    responder_.send(encoded(response));
  }
  // `change` gets the response before it is sent, and says whether it is to be sent at all. The last one given is
  // first.
  void tamper(std::move_only_function<bool(Response&)> change) {
    tamper_ = [change = std::move(change), earlier = std::move(tamper_)](Response& response) mutable {
      return change(response) && (!earlier || earlier(response));
    };
  }
  void send_last(const Response& response, std::string reason) {
    responder_.send_last(encoded(response), std::move(reason));
  }
  // Says why in a dev cluster's events, where the response has only the code.
  void explain(const Error& error) const {
    if (caller_->witness) caller_->witness->explain(error);
  }
  // For all else that a request can do to its connection.
  net::Responder& responder() { return responder_; }

 private:
  Payload encoded(const Response& response) const {
    if (caller_->witness) {
      if (const auto site = protocol::first_error(response)) caller_->witness->tell(*caller_, Response::api, *site);
    }
    return protocol::encode_response(response, version_, correlation_id_);
  }

  net::Responder responder_;
  std::shared_ptr<Caller> caller_;
  protocol::Version version_;
  std::int32_t correlation_id_;
  std::move_only_function<bool(Response&)> tamper_;
};

// Closes the connection if the request names more partitions than a cluster can have, since each costs a system call.
bool names_too_many(const auto& topics, auto partitions, auto& reply) {
  std::size_t count = 0;
  for (const auto& topic : topics) count += (topic.*partitions).size();
  if (count <= controller::max_cluster_partitions) return false;
  reply.responder().close(fmt::format("a request names {} partitions", count));
  return true;
}

// Puts an error into any part of a response that has `error` and `error_message`.
void set_error(auto& part, const Error& error) {
  part.error = is_local(error.code) ? ErrorCode::invalid_request : error.code;
  if (error.code == ErrorCode::no_space) part.error = ErrorCode::kafka_storage_error;
  if (!error.cause.empty()) part.error_message = error.message();
}

}  // namespace klog::broker
