// Carries out what a Saboteur decides.
#pragma once

#include "broker/broker.h"
#include "broker/saboteur.h"
#include "broker/spoil.h"

namespace klog::broker {

// In place of handle(), for a request that the saboteur aims at.
template <class Request>
[[gnu::cold]] void handle_sabotaged(Broker& broker, Request request, Reply<typename Request::Response> reply) {
  using Response = typename Request::Response;
  const auto aim_of = [&](const Failure& failure, RefusedBatches* refusals) {
    Aim aim{.error = failure.error.value_or(ErrorCode::none),
            .words = "'klog dev-cluster fail' asked for this error; 'klog dev-cluster heal' ends that",
            .version = reply.version(),
            .refusals = refusals};
    if (!failure.topic) return aim;
    const metadata::Topic* known = broker.image().topic(*failure.topic);
    aim.picks = [topic = *failure.topic, topic_id = known != nullptr ? known->id : TopicId{}](
                    std::string_view name, TopicId id) { return id ? id == topic_id : name == topic; };
    return aim;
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
  } else if (failure && !strike(request, aim_of(*failure, &reply.caller().refusals), reply)) {
    return;
  }
  handle(broker, std::move(request), std::move(reply));
}

}  // namespace klog::broker
