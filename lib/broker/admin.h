// What the handlers of admin requests share.
#pragma once

#include <algorithm>

#include "broker/broker.h"
#include "broker/reply.h"
#include "protocol/messages/describe_configs.h"

namespace klog::broker {

// Passes a request on to the active controller. A client's timeout of zero means "do not wait for the brokers" and not
// "fail", so the controller always gets some time.
template <class Request>
void ask_controller(Broker& broker, Request request, std::int32_t timeout_ms, auto done) {
  const Duration timeout = timeout_ms > 0 ? std::min<Duration>(from_millis(timeout_ms), 5min) : 5s;
  broker.control().call(std::move(request), timeout, broker.serving().guard(std::move(done)));
}

// How one topic of a request fared, which is badly if the whole request failed.
controller::TopicOutcome outcome_at(const Result<controller::TopicsResponse>& response, std::size_t index);
std::optional<Error> outcome_at(const Result<controller::Outcomes>& response, std::size_t index);

// For requests that have no timeout of their own.
inline constexpr std::int32_t usual_timeout_ms = 25'000;

// For a request whose response is no more than an error or none.
template <class Response>
void relay_outcome(Broker& broker, auto request, std::int32_t timeout_ms, Reply<Response> reply) {
  ask_controller(broker, std::move(request), timeout_ms,
                 [reply = std::move(reply)](const Result<controller::Outcomes>& outcomes) mutable {
                   Response response;
                   if (const std::optional<Error> error = outcome_at(outcomes, 0)) set_error(response, *error);
                   reply.send(response);
                 });
}

// Refuses the names of Kafka's internal topics, whose records and settings are the brokers' business.
Status check_not_reserved(std::string_view topic);

// Every topic setting, with its value for a topic that has these overrides, and where that comes from.
std::vector<protocol::DescribeConfigsResponse::Config> describe_topic_settings(const Broker& broker,
                                                                               const metadata::Configs& overrides);
std::vector<protocol::DescribeConfigsResponse::Config> describe_broker_settings(const Broker& broker);
// Only what was set for all brokers while they ran.
std::vector<protocol::DescribeConfigsResponse::Config> describe_cluster_settings(const Broker& broker);

}  // namespace klog::broker
