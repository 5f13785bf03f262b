#include <exception>
#include <unordered_map>

#include "api/bridge.h"

namespace klog::v1 {

class Producer::State {
 public:
  explicit State(client::Settings settings)
      : warn_{settings.on_warning},
        producer_{thread_,
                  [&] {
                    settings.transactional_id.reset();
                    return std::move(settings);
                  }(),
                  [this](const client::Delivery& delivery) { report(delivery); }} {
    thread_.run([this] { loop_id_ = std::this_thread::get_id(); });
  }

  ~State() {
    try {
      flush();
    } catch (const std::exception& error) {
      warn_(fmt::format("a producer ended with a failure that no flush() reported: {}", error.what()));
    } catch (...) {
      warn_("a producer ended after a delivery callback had thrown");
    }
  }

  void send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
    const auto turn = take_turn();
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

  void flush() {
    const auto turn = take_turn();
    or_throw(producer_.flush());
    const std::lock_guard held{outcomes_mutex_};
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static constexpr std::uint64_t no_callback = 0;

  std::unique_lock<std::mutex> take_turn() {
    if (std::this_thread::get_id() == loop_id_) {
      throw_misuse("a delivery callback called its producer, which would wait for itself",
                   "call it from another thread");
    }
    return std::unique_lock{callers_mutex_};
  }

  void report(const client::Delivery& batch) {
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

  void call_back(std::uint64_t token, const Delivery& delivery) try {
    std::unique_lock held{outcomes_mutex_};
    const auto entry = callbacks_.extract(token);
    held.unlock();
    entry.mapped()(delivery);
  } catch (...) {
    keep_failure(std::current_exception());
  }

  void keep_failure(std::exception_ptr failure) {
    const std::lock_guard held{outcomes_mutex_};
    if (!failure_) failure_ = std::move(failure);
  }

  OnWarning warn_;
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

Producer::Producer(std::string_view brokers, const Settings& settings, OnWarning on_warning)
    : state_{std::make_unique<State>(inner_settings(brokers, settings, std::move(on_warning)))} {}
Producer::Producer(Producer&&) noexcept = default;
Producer& Producer::operator=(Producer&&) noexcept = default;
Producer::~Producer() = default;

void Producer::send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
  state_of(state_).send(topic, record, std::move(on_delivery));
}

void Producer::flush() { state_of(state_).flush(); }

}  // namespace klog::v1
