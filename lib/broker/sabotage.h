// Carries out what a Saboteur decides.
#pragma once

#include "broker/broker.h"
#include "broker/false_errors.h"
#include "broker/saboteur.h"

namespace klog::broker {

template <class Request>
concept NamesTopics = requires(Request request, Aim aim) { spoil(request, aim); };

template <class Request>
bool awaits_response(const Request& request) {
  if constexpr (std::same_as<Request, ProduceRequest>) return request.acks != 0;
  return true;
}

// In place of handle(), for a request that the saboteur aims at.
template <class Request>
[[gnu::cold]] void handle_sabotaged(Broker& broker, Request request, Reply<typename Request::Response> reply) {
  using Response = typename Request::Response;
  const auto aim_of = [&](const Failure& failure, Refusals* refusals) {
    const metadata::Topic* known = failure.topic ? broker.image().topic(*failure.topic) : nullptr;
    return Aim{.error = failure.error.value_or(ErrorCode::none),
               .topic = failure.topic,
               .topic_id = known != nullptr ? known->id : TopicId{},
               .version = reply.version(),
               .refusals = refusals};
  };
  const std::optional<Failure> failure = broker.saboteur()->strike(Request::api.key, [&](const Failure& candidate) {
    if (!candidate.error && !awaits_response(request)) return false;
    if constexpr (NamesTopics<Request>) {
      if (!candidate.error && !candidate.topic) return true;
      Request trial = request;
      Aim aim = aim_of(candidate, nullptr);
      spoil(trial, aim);
      return aim.has_hit;
    }
    return !candidate.topic;
  });

  if (failure && !failure->error) {
    reply.tamper([](Response&) { return false; });
  } else if (failure) {
    Aim aim = aim_of(*failure, &reply.caller().refusals);
    if constexpr (NamesTopics<Request>) {
      Spoiled<Response> spoiled = spoil(request, aim);
      reply.tamper([amend = std::move(spoiled.amend), awaited = awaits_response(request)](Response& response) mutable {
        amend(response);
        return awaited;
      });
      if (!spoiled.has_rest) return reply.send({});
    } else {
      return reply.send(refusal_of(request, aim));
    }
  }
  handle(broker, std::move(request), std::move(reply));
}

}  // namespace klog::broker
