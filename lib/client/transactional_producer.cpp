#include "client/transactional_producer.h"

#include <algorithm>

#include "base/assert.h"
#include "base/strings.h"
#include "base/units.h"
#include "client/errors.h"
#include "client/transaction_link.h"

namespace klog::client {

class TransactionalProducer::Engine final : public TransactionGate {
 public:
  using enum TransactionState;

  Engine(Runtime runtime, Settings settings, Callback<const Delivery&> on_delivery)
      : runtime_{runtime}, settings_{std::move(settings)}, producer_{runtime, settings_, std::move(on_delivery), this} {
    KLOG_ASSERT(settings_.transactional_id && settings_.idempotent());
  }

  Producer& records() { return producer_; }
  TransactionState state() const { return state_; }
  const TransactionWriter& writer() const override { return link_.writer(); }

  void init(Callback<Status> done) {
    if (!start({uninitialised}, done)) return;
    link_.init([this](Status outcome) { finish(outcome ? ready : uninitialised, outcome); });
  }

  Status begin() {
    KLOG_TRY(allow({ready}));
    state_ = open;
    return {};
  }

  void send_offsets(const GroupIdentity& member, const Positions& positions, Callback<Status> done) {
    Status allowed = allow({open});
    if (allowed && (member.group_id.empty() || member.group_id.size() > max_wire_name)) {
      allowed = fail(ErrorCode::invalid_group_id, "offsets need a group, with a name of at most 32767 bytes");
    }
    if (!allowed || positions.empty()) return answer_later(std::move(done), std::move(allowed));
    note_start();
    ++additions_;
    link_.add_offsets(member, positions, [this, done = std::move(done)](const Status& outcome) mutable {
      done(outcome ? Status{} : fail(on_failure(outcome.error())));
      finish_addition();
    });
  }

  void commit(Callback<Status> done) {
    if (!start({open, in_doubt}, done)) return;
    when_quiet([this] {
      if (failure_) return finish(state_, fail(*failure_));
      if (!started_) return finish(ready, {});
      link_.end(true, [this](const Status& ended) { ended ? after_commit() : after_failed_commit(ended.error()); });
    });
  }

  void abort(Callback<Status> done) {
    if (!start({open, must_abort}, done)) return;
    doom({ErrorCode::cancelled, "the transaction was aborted"}, must_abort);
    when_quiet([this] {
      if (state_ == broken) return finish(broken, fail(*failure_));
      if (!started_) return finish(ready, {});
      link_.end(false, [this](const Status& ended) { after_abort(ended); });
    });
  }

 private:
  std::optional<Error> closed_because() const override {
    Status allowed = allow({open});
    return allowed ? std::nullopt : std::optional{std::move(allowed).error()};
  }

  bool admit(const TopicPartition& partition) override {
    note_start();
    if (writer().version == TransactionVersion::v2 || enlisted_.contains(partition)) return true;
    wanted_.insert(partition);
    enlist_.request();
    return false;
  }

  Error on_failure(Error error) override {
    error = explain(std::move(error));
    doom(error, is_final(error.code) ? broken : must_abort);
    return error.code == ErrorCode::cancelled ? *failure_ : error;
  }

  void note_start() {
    if (!started_) started_ = runtime_.clock.now();
  }

  void enlist() {
    if (enlisting_ || wanted_.empty() || failure_) return;
    enlisting_ = true;
    ++additions_;
    link_.add_partitions(wanted_, [this, asked = wanted_](const Status& outcome) {
      enlisting_ = false;
      if (outcome) {
        enlisted_.insert(asked.begin(), asked.end());
        wanted_.clear();  // The producer asks again for those that came meanwhile.
        producer_.resume();
      } else {
        on_failure(outcome.error());
      }
      finish_addition();
    });
  }

  void finish_addition() {
    if (--additions_ == 0 && after_additions_) std::exchange(after_additions_, {})();
  }

  // When every record is reported, and no request to a coordinator is out.
  void when_quiet(Callback<> then) {
    producer_.flush([this, then = std::move(then)]() mutable {
      if (additions_ == 0) return then();
      after_additions_ = std::move(then);
    });
  }

  // The first failure is kept, unless a later one is final.
  void doom(const Error& why, TransactionState state) {
    if (state_ == broken || (failure_ && state != broken)) return;
    failure_ = why;
    state_ = state;
    link_.stop_retrying();
    producer_.abandon(why);
  }

  // Under version 1 the next transaction would have the same epoch, so a late copy of a request could change or end it.
  void after_commit() {
    if (!link_.has_strays()) return finish(ready, {});
    link_.renew_epoch([this](const Status& renewed) {
      if (!renewed) doom(explain(renewed.error()), broken);
      finish(renewed ? ready : broken, {});
    });
  }

  void after_failed_commit(const Error& error) {
    if (!link_.end_in_doubt()) {
      const Error explained = on_failure(error);
      return finish(state_, fail(explained));
    }
    const Error last = explain(error);
    const Error unknown{ErrorCode::commit_outcome_unknown,
                        "the transaction may or may not have committed: " + last.cause, last.fix};
    if (is_retriable(error.code)) return finish(in_doubt, fail(unknown));
    doom(unknown, broken);
    finish(broken, fail(unknown));
  }

  // Records that failed have left gaps in the sequence numbers, which only a new epoch starts afresh.
  void after_abort(const Status& ended) {
    const bool renews = writer().version == TransactionVersion::v1;
    // Version 1 refuses to abort a transaction that no request has opened.
    if (!ended && !(renews && ended.error().code == ErrorCode::invalid_txn_state)) {
      if (is_retriable(ended.error().code)) return finish(must_abort, ended);
      return break_down(ended.error());
    }
    if (!renews) return finish(ready, {});
    link_.renew_epoch([this](const Status& renewed) { renewed ? finish(ready, {}) : break_down(renewed.error()); });
  }

  void break_down(const Error& error) {
    doom(explain(error), broken);
    finish(broken, fail(*failure_));
  }

  static bool is_final(ErrorCode code) {
    using enum ErrorCode;
    return code == producer_fenced || code == invalid_producer_id_mapping ||
           code == transactional_id_authorization_failed;
  }

  // Brokers say the same for a transaction that timed out as for one that was taken over, so its age has to tell.
  Error explain(Error error) const {
    using enum ErrorCode;
    const std::string& id = *settings_.transactional_id;
    const bool stale = error.code == producer_fenced || error.code == invalid_producer_epoch;
    const bool lost = error.code == invalid_txn_state || error.code == transaction_abortable;
    if ((stale || lost) && started_ && runtime_.clock.now() - *started_ >= settings_.transaction_timeout) {
      return {transaction_timed_out,
              fmt::format("the transaction of {} was open for over {}, so its coordinator aborted it", quote(id),
                          format_duration(settings_.transaction_timeout)),
              "raise the client setting transaction.timeout.ms"};
    }
    if (stale) return transaction_refusal(producer_fenced, id);
    return lost || is_final(error.code) ? transaction_refusal(error.code, id) : error;
  }

  Status allow(std::initializer_list<TransactionState> states) const {
    const auto misuse = [](std::string cause, std::string fix) {
      return fail(ErrorCode::invalid_usage, std::move(cause), std::move(fix));
    };
    if (!done_ && std::ranges::count(states, state_) > 0) return {};
    if (failure_) return fail(*failure_);
    if (done_) return misuse("the producer is starting, or ending a transaction", "wait until it has");
    if (state_ == uninitialised)
      return misuse("the producer has not taken its transactional id", "initialise it first");
    if (state_ == in_doubt) return misuse("the last commit was not answered", "commit again, or make a new producer");
    if (state_ == open) return misuse("a transaction is open", "commit or abort it first");
    return misuse("no transaction is open", "begin one first");
  }

  // Takes `done` either way.
  bool start(std::initializer_list<TransactionState> states, Callback<Status>& done) {
    Status allowed = allow(states);
    if (!allowed) {
      answer_later(std::move(done), std::move(allowed));
      return false;
    }
    done_ = std::move(done);
    return true;
  }

  void finish(TransactionState state, Status outcome) {
    state_ = state;
    if (state == ready) {
      failure_.reset();
      started_.reset();
      wanted_.clear();
      enlisted_.clear();
    }
    std::exchange(done_, {})(std::move(outcome));
  }

  void answer_later(Callback<Status> done, Status outcome) {
    runtime_.clock.defer(lifetime_.guard(
        [done = std::move(done), outcome = std::move(outcome)]() mutable { done(std::move(outcome)); }));
  }

  Runtime runtime_;
  Settings settings_;
  TransactionLink link_{runtime_, settings_};
  Producer producer_;

  TransactionState state_ = uninitialised;
  std::optional<Error> failure_;  // Why it must abort, or is broken.
  Callback<Status> done_;         // Of the init, commit or abort that is under way.

  std::optional<Instant> started_;  // From then on, brokers may know of the transaction.
  PartitionSet wanted_, enlisted_;
  bool enlisting_ = false;
  int additions_ = 0;  // Of partitions or offsets, under way.
  Callback<> after_additions_;

  Deferred enlist_{runtime_.clock, [this] { enlist(); }};
  Lifetime lifetime_;
};

TransactionalProducer::TransactionalProducer(Runtime runtime, Settings settings, Callback<const Delivery&> on_delivery)
    : engine_{std::make_unique<Engine>(runtime, std::move(settings), std::move(on_delivery))} {}
TransactionalProducer::~TransactionalProducer() = default;

void TransactionalProducer::init(Callback<Status> done) { engine_->init(std::move(done)); }
Status TransactionalProducer::begin() { return engine_->begin(); }
Producer& TransactionalProducer::records() { return engine_->records(); }
void TransactionalProducer::send_offsets(const GroupIdentity& member, const Positions& positions,
                                         Callback<Status> done) {
  engine_->send_offsets(member, positions, std::move(done));
}
void TransactionalProducer::commit(Callback<Status> done) { engine_->commit(std::move(done)); }
void TransactionalProducer::abort(Callback<Status> done) { engine_->abort(std::move(done)); }
TransactionState TransactionalProducer::state() const { return engine_->state(); }
const TransactionWriter& TransactionalProducer::writer() const { return engine_->writer(); }

}  // namespace klog::client
