#include "client/producer.h"

#include "client/accumulator.h"
#include "client/sender.h"

namespace klog::client {

// Whatever happens only asks for a turn, in which all that is due is sent and all that is settled is reported.
class Producer::Engine {
 public:
  Engine(Runtime runtime, Settings settings, Callback<const Delivery&> on_delivery, TransactionGate* gate)
      : runtime_{runtime}, settings_{std::move(settings)}, on_delivery_{std::move(on_delivery)}, gate_{gate} {}

  void send(std::string_view topic, std::span<const OutgoingRecord> records) {
    if (std::optional<Error> refused = gate_ ? gate_->closed_because() : std::nullopt) {
      accumulator_.turn_away(topic, records, *std::move(refused));
      return turn_.request();
    }
    if (accumulator_.add(topic, records) || !has_room()) turn_.request();
  }
  bool has_room() const { return ledger_.bytes < settings_.buffer_memory; }
  void await_room(Callback<> done) {
    awaiting_room_.push_back(std::move(done));
    turn_.request();
  }
  void flush(Callback<> done) {
    awaiting_flush_.push_back(std::move(done));
    turn_.request();
  }
  void count_partitions(std::string_view topic, Callback<Result<std::size_t>> done) {
    accumulator_.count_partitions(topic, std::move(done));
    turn_.request();
  }
  void resume() { turn_.request(); }
  void abandon(const Error& why) {
    accumulator_.abandon(why);
    turn_.request();
  }

 private:
  void use_metadata() {
    accumulator_.use_metadata();
    turn_.request();
  }

  void take_turn() {
    const Duration linger = awaiting_flush_.empty() && has_room() ? settings_.linger : Duration{};
    const Instant metadata_deadline = accumulator_.expire(runtime_.clock.now());
    const Instant next = std::min(metadata_deadline, sender_.send(accumulator_.active(), linger));
    // An alarm that comes too early costs one idle turn, which is less than moving it every time.
    if (!alarm_.pending() || next < *alarm_.deadline()) alarm_.at(next, [this] { turn_.request(); });

    for (Ledger::Report& report : std::exchange(ledger_.reports, {})) {
      report.delivery.tokens = report.tokens;
      if (std::optional<Error>& error = report.delivery.error; error && gate_ && report.taken) {
        error = gate_->on_failure(*std::move(error));
      }
      on_delivery_(report.delivery);
    }
    if (has_room()) wake(awaiting_room_);
    if (ledger_.bytes == 0 && ledger_.reports.empty()) wake(awaiting_flush_);
  }

  static void wake(std::vector<Callback<>>& waiters) {
    for (Callback<>& waiter : std::exchange(waiters, {})) waiter();
  }

  Runtime runtime_;
  Settings settings_;
  Callback<const Delivery&> on_delivery_;
  TransactionGate* gate_;
  Ledger ledger_;
  Cluster cluster_{runtime_, settings_, settings_.auto_create_topics, [this] { use_metadata(); }};
  Accumulator accumulator_{runtime_, settings_, cluster_, ledger_};
  Sender sender_{runtime_, settings_, cluster_, gate_, [this] { turn_.request(); }};
  std::vector<Callback<>> awaiting_room_, awaiting_flush_;
  Deferred turn_{runtime_.clock, [this] { take_turn(); }};
  Timer alarm_{runtime_.clock};
};

Producer::Producer(Runtime runtime, Settings settings, Callback<const Delivery&> on_delivery, TransactionGate* gate)
    : engine_{std::make_unique<Engine>(runtime, std::move(settings), std::move(on_delivery), gate)} {}
Producer::~Producer() = default;

void Producer::send(std::string_view topic, std::span<const OutgoingRecord> records) { engine_->send(topic, records); }
bool Producer::has_room() const { return engine_->has_room(); }
void Producer::await_room(Callback<> done) { engine_->await_room(std::move(done)); }
void Producer::flush(Callback<> done) { engine_->flush(std::move(done)); }
void Producer::count_partitions(std::string_view topic, Callback<Result<std::size_t>> done) {
  engine_->count_partitions(topic, std::move(done));
}
void Producer::resume() { engine_->resume(); }
void Producer::abandon(const Error& why) { engine_->abandon(why); }

}  // namespace klog::client
