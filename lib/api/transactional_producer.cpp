#include "api/sending.h"

namespace klog::v1 {

class TransactionalProducer::State {
 public:
  explicit State(const client::Settings& settings) : warn_{settings.on_warning}, sending_{settings} {
    or_throw(sending_.inner().init_transactions());
  }

  ~State() {
    const client::TransactionState state = sending_.inner().transaction_state();
    if (state != client::TransactionState::open && state != client::TransactionState::must_abort) return;
    const Status aborted = sending_.inner().abort();
    if (!aborted) warn_(fmt::format("a producer has left its transaction to time out: {}", aborted.error()));
  }

  void begin() {
    const auto turn = sending_.take_turn();
    or_throw(sending_.inner().begin());
    begun_ = true;
  }

  void send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
    const auto turn = sending_.take_turn();
    if (!begun_) throw_misuse("no transaction is open", "begin one first");
    sending_.send(topic, record, std::move(on_delivery));
  }

  void send_offsets(const GroupOffsets& offsets) {
    const auto turn = sending_.take_turn();
    client::GroupIdentity member{offsets.group, std::nullopt, offsets.member_id, offsets.instance_id};
    if (offsets.generation) member.generation = Generation{*offsets.generation};
    or_throw(sending_.inner().send_offsets(std::move(member), to_inner(offsets.offsets)));
  }

  void commit() {
    const auto turn = sending_.take_turn();
    sending_.flush();
    const Status committed = sending_.inner().commit();
    // A record that was turned away meanwhile would fail the next commit(), as if this one were known to have failed.
    if (committed || committed.error().code == ErrorCode::commit_outcome_unknown) begun_ = false;
    or_throw(committed);
  }

  void abort() {
    const auto turn = sending_.take_turn();
    if (sending_.inner().transaction_state() == client::TransactionState::ready) return;
    or_throw(sending_.inner().abort());
    sending_.forget_failure();
    begun_ = false;
  }

 private:
  OnWarning warn_;
  Sending sending_;
  bool begun_ = false;  // So that send() need not ask the loop.
};

TransactionalProducer::TransactionalProducer(std::string_view brokers, std::string_view transactional_id,
                                             const Settings& settings, OnWarning on_warning) {
  Settings with_id = settings;
  with_id["transactional.id"] = transactional_id;
  state_ = std::make_unique<State>(inner_settings(brokers, with_id, std::move(on_warning)));
}

TransactionalProducer::TransactionalProducer(TransactionalProducer&&) noexcept = default;
TransactionalProducer& TransactionalProducer::operator=(TransactionalProducer&&) noexcept = default;
TransactionalProducer::~TransactionalProducer() = default;

void TransactionalProducer::begin() { state_of(state_).begin(); }

void TransactionalProducer::send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
  state_of(state_).send(topic, record, std::move(on_delivery));
}

void TransactionalProducer::send_offsets(const GroupOffsets& offsets) { state_of(state_).send_offsets(offsets); }
void TransactionalProducer::commit() { state_of(state_).commit(); }
void TransactionalProducer::abort() { state_of(state_).abort(); }

}  // namespace klog::v1
