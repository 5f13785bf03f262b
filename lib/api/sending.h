#pragma once

#include <exception>
#include <unordered_map>

#include "api/bridge.h"

namespace klog::v1 {

// What both public producers are made of: the inner one, its thread, and the callbacks of unreported records.
// Threads: any number, which take turns.
class Sending {
 public:
  explicit Sending(client::Settings settings);

  // To be held during each of the other calls, and any of inner().
  std::unique_lock<std::mutex> take_turn();

  void send(std::string_view topic, const Record& record, OnDelivery on_delivery);
  // Throws the first failure that went to no callback, or what a callback threw.
  void flush();
  void forget_failure();
  client::BlockingProducer& inner() { return producer_; }

 private:
  static constexpr std::uint64_t no_callback = 0;

  void report(const client::Delivery& batch);
  void call_back(std::uint64_t token, const Delivery& delivery);
  void keep_failure(std::exception_ptr failure);

  std::thread::id loop_id_;

  std::mutex callers_mutex_;  // Held while waiting for the loop, which therefore never takes it.
  std::vector<record::Header> headers_;

  std::mutex outcomes_mutex_;
  std::unordered_map<std::uint64_t, OnDelivery> callbacks_;
  std::uint64_t last_token_ = no_callback;
  std::exception_ptr failure_;

  client::LoopThread thread_{or_throw(EventLoop::open())};
  client::BlockingProducer producer_;
};

}  // namespace klog::v1
