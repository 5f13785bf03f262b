#include "api/sending.h"

namespace klog::v1 {

Sending::Sending(client::Settings settings)
    : producer_{thread_, std::move(settings), [this](const client::Delivery& delivery) { report(delivery); }} {
  thread_.run([this] { loop_id_ = std::this_thread::get_id(); });
}

void Sending::send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
  headers_.clear();
  for (const auto& [key, value] : record.headers) headers_.push_back({key, value});
  client::OutgoingRecord outgoing{.key = record.key, .value = record.value, .headers = headers_};
  if (record.timestamp.value_or(0) < 0) {
    throw_misuse(fmt::format("{} is not a timestamp", *record.timestamp), "give milliseconds since 1970");
  }
  if (record.timestamp) outgoing.timestamp = Timestamp{*record.timestamp};
  if (record.partition) outgoing.partition = to_inner(TopicPartition{{}, *record.partition}).partition;
  if (on_delivery) {
    const std::lock_guard held{outcomes_mutex_};
    outgoing.token = ++last_token_;
    callbacks_.emplace(outgoing.token, std::move(on_delivery));
  }
  or_throw(producer_.send(topic, outgoing));
}

void Sending::flush() {
  or_throw(producer_.flush());
  const std::lock_guard held{outcomes_mutex_};
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Sending::forget_failure() {
  const std::lock_guard held{outcomes_mutex_};
  failure_ = nullptr;
}

std::unique_lock<std::mutex> Sending::take_turn() {
  if (std::this_thread::get_id() == loop_id_) {
    throw_misuse("a delivery callback called its producer, which would wait for itself", "call it from another thread");
  }
  return std::unique_lock{callers_mutex_};
}

void Sending::report(const client::Delivery& batch) {
  Delivery delivery{.maybe_written = batch.outcome_unknown};
  if (batch.partition) delivery.partition = raw(*batch.partition);
  if (batch.base_offset) delivery.offset = raw(*batch.base_offset);
  if (batch.error) delivery.error = to_public(*batch.error);
  for (const std::uint64_t token : batch.tokens) {
    if (token != no_callback) call_back(token, delivery);
    if (delivery.offset) ++*delivery.offset;
  }
  if (delivery.error && std::ranges::count(batch.tokens, no_callback) > 0) {
    keep_failure(std::make_exception_ptr(*delivery.error));
  }
}

void Sending::call_back(std::uint64_t token, const Delivery& delivery) try {
  std::unique_lock held{outcomes_mutex_};
  const auto entry = callbacks_.extract(token);
  held.unlock();
  entry.mapped()(delivery);
} catch (...) {
  keep_failure(std::current_exception());
}

void Sending::keep_failure(std::exception_ptr failure) {
  const std::lock_guard held{outcomes_mutex_};
  if (!failure_) failure_ = std::move(failure);
}

}  // namespace klog::v1
