#include "bench/verify/transaction_source.h"

namespace klog::bench {
namespace {

constexpr Duration pause_after_failure = 100ms;
constexpr std::int64_t longest_transaction_ms = 50;

}  // namespace

using client::TransactionState;

TransactionSource::TransactionSource(Runtime runtime, client::Settings settings, History& history, std::size_t index,
                                     Pace pace, std::uint64_t seed)
    : runtime_{runtime}, settings_{std::move(settings)}, history_{history}, index_{index}, pace_{pace}, random_{seed} {
  replace_producer();
}

// Also gets out of a client's callback, in which it must not be destroyed.
void TransactionSource::later(Duration delay, void (TransactionSource::*step)()) {
  timer_.after(delay, [this, step] { (this->*step)(); });
}

void TransactionSource::replace_producer() {
  settled_ = pace_.ended() && checked_ == sent_;
  if (settled_) return;
  producer_.emplace(runtime_, settings_,
                    [this](const client::Delivery& delivery) { history_.delivered(index_, delivery); });
  producer_->init([this](const Status& started) {
    if (started) return check_bookmark();
    history_.failed(started.error());
    later(pause_after_failure, &TransactionSource::replace_producer);
  });
}

void TransactionSource::begin() {
  if (producer_->state() != TransactionState::ready) return recover();
  if (pace_.ended() && checked_ != sent_) return check_bookmark();
  settled_ = pace_.ended();
  if (settled_) return;
  const Instant now = runtime_.clock.now();
  if (pace_.next() > now) return later(std::min<Duration>(pace_.next() - now, 100ms), &TransactionSource::begin);
  if (!producer_->begin()) return recover();
  history_.checker().begin_transaction(index_);
  closes_ = now + from_millis(random_.between(0, longest_transaction_ms));
  fill();
}

void TransactionSource::fill() {
  const Instant now = runtime_.clock.now();
  for (; producer_->records().has_room() && pace_.take(now); ++sent_)
    producer_->send(history_.topic(), history_.next_record(index_));
  if (!pace_.ended() && pace_.next() < closes_ && now < closes_) return later(2ms, &TransactionSource::fill);
  const client::Positions bookmark{{bookmark_key(), static_cast<Offset>(sent_)}};
  producer_->send_offsets({.group_id = settings_.group_id}, bookmark, [this](const Status& added) {
    if (!added) history_.failed(added.error());
    // Records that never left would make an abort too easy.
    producer_->records().flush([this] { conclude(); });
  });
}

void TransactionSource::conclude() {
  const bool wants_abort = random_.one_in(5) && has_committed_;  // So that even the shortest run commits one.
  if (producer_->state() == TransactionState::open && !wants_abort) return commit(false);
  history_.checker().end_transaction(index_, Ending::aborted);
  if (random_.one_in(10)) return later({}, &TransactionSource::replace_producer);
  recover();
}

void TransactionSource::commit(bool doubted) {
  producer_->commit([this, doubted](const Status& outcome) {
    if (outcome) {
      has_committed_ = true;
      history_.checker().end_transaction(index_, Ending::committed);
      return later({}, &TransactionSource::begin);
    }
    history_.failed(outcome.error());
    if (!doubted && producer_->state() == TransactionState::in_doubt) return commit(true);
    const bool unknown = doubted || outcome.error().code == ErrorCode::commit_outcome_unknown;
    history_.checker().end_transaction(index_, unknown ? Ending::unknown : Ending::aborted);
    recover();
  });
}

void TransactionSource::recover() {
  const TransactionState state = producer_->state();
  if (state != TransactionState::open && state != TransactionState::must_abort)
    return later(pause_after_failure, &TransactionSource::replace_producer);
  producer_->abort([this](const Status& aborted) {
    if (aborted) return check_bookmark();
    history_.failed(aborted.error());
    later(pause_after_failure, &TransactionSource::replace_producer);
  });
}

void TransactionSource::check_bookmark() {
  bookmarks_.committed({bookmark_key()}, [this](const Result<client::Positions>& found) {
    if (!found) {
      history_.failed(found.error());
      return later(pause_after_failure, &TransactionSource::check_bookmark);
    }
    history_.checker().read_bookmark(index_,
                                     found->empty() ? 0 : static_cast<std::uint64_t>(raw(found->begin()->second)));
    checked_ = sent_;
    later({}, &TransactionSource::begin);
  });
}

}  // namespace klog::bench
