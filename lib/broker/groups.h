// What the handlers of group requests share.
#pragma once

#include "broker/gathering.h"
#include "group/coordinator.h"

namespace klog::broker {

// Hosts are written as Java prints them, since that is what Kafka's tools show.
group::Client client_of(const auto& reply) {
  return {.id = reply.caller().client_id, .host = "/" + reply.caller().host, .version = reply.version()};
}

// Clients of groups know no code for a record that is too large for the log.
inline ErrorCode group_error(const Error& error) {
  return error.code == ErrorCode::message_too_large ? ErrorCode::unknown_server_error : error.code;
}

// A commit has no error of its own, so a refusal is repeated for every partition.
template <class Response>
Response refuse_commit(const auto& request, ErrorCode error) {
  Response refusal;
  for (const auto& topic : request.topics) {
    auto& results = refusal.topics.emplace_back(topic.name, topic.topic_id).partitions;
    for (const auto& partition : topic.partitions) results.push_back({partition.partition_index, error});
  }
  return refusal;
}

}  // namespace klog::broker
