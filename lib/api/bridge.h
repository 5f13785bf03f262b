// Between the public types of include/klog and the client's own. This module alone throws, since its callers may have
// no std::expected. In klog::v1 a bare name is the public type, and klog::Name the inner one.
#pragma once

#define KLOG_IMPLEMENTATION

#include "client/blocking.h"
#include "klog/klog.h"
#include "runtime/event_loop.h"

namespace klog::v1 {

Error to_public(const klog::Error& error);
TopicPartition to_public(const klog::TopicPartition& partition);
Offsets to_public(const client::GroupPositions& positions);
std::vector<ReceivedRecord> to_public(const client::Fetched& fetched);

// These refuse negative numbers.
klog::TopicPartition to_inner(const TopicPartition& partition);
client::GroupPositions to_inner(const Offsets& offsets);

// Its `on_warning` is always set.
client::Settings inner_settings(std::string_view brokers, const Settings& settings, OnWarning on_warning);

[[noreturn]] void throw_misuse(std::string cause, std::string fix);

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw to_public(result.error());
  return klog::detail::take_value(std::move(result));
}

template <class State>
State& state_of(const std::unique_ptr<State>& state) {
  if (!state) throw_misuse("this client was moved from", "use the one that it was moved to");
  return *state;
}

}  // namespace klog::v1
