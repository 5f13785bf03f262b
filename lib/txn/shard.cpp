#include "txn/shard.h"

#include <algorithm>

#include "base/strings.h"

namespace klog::txn {
namespace {

constexpr Duration longest_wait_for_markers = 1s;
constexpr Duration pause_after_failed_write = 250ms;
constexpr Duration long_transaction = 5s;

// Wall time can jump, but cannot make the wait longer than the whole span.
Duration left_of(Duration span, Timestamp since, Timestamp now) {
  return span - std::min(span, from_millis(raw(now) - raw(since)));
}

std::string cause_of_abort(const Transaction& aborted, const Request& request) {
  if (std::holds_alternative<End>(request)) return "its producer has asked for that";
  if (const auto* start = std::get_if<Initialize>(&request)) {
    return start->claimed ? "its producer has asked for a new epoch"
                          : "a producer has started anew with that transactional.id, which fences the one before";
  }
  return fmt::format("it was open for longer than its transaction.timeout.ms of {}", to_millis(aborted.timeout));
}

Event open_event(const std::string& id, const Transaction& open) {
  const std::string others = open.partitions.size() > 1 ? fmt::format(" and {} more", open.partitions.size() - 1) : "";
  const TopicPartition first = open.partitions.empty() ? TopicPartition{} : *open.partitions.begin();
  const std::string words =
      fmt::format("the transaction of {} has been open for over {} s, and holds back the committed records of {}{}",
                  quote(id), long_transaction / 1s, first, others);
  return Event{.type = EventType::transaction_open, .message = words, .repeat_key = id}
      .about(first)
      .with("transactional_id", id)
      .with("producer_id", open.producer.id)
      .with("partition_count", open.partitions.size());
}

Event abort_event(const std::string& id, const Transaction& aborted, const Request& request) {
  const std::string cause = cause_of_abort(aborted, request);
  const std::string words = fmt::format("the transaction of {} is aborted, because {}", quote(id), cause);
  return Event{.type = EventType::transaction_aborted, .message = words, .repeat_key = words}
      .with("transactional_id", id)
      .with("producer_id", aborted.producer.id)
      .with("partition_count", aborted.partitions.size())
      .with("cause", cause);
}

}  // namespace

Shard::~Shard() {
  lifetime_.cancel();
  for (auto& [id, slot] : slots_) release(slot, ErrorCode::not_coordinator);
}

Status Shard::replay(record::BatchView batch, const record::Record& record) {
  if (batch.is_control()) return {};
  Entry entry = KLOG_TRY(read_entry(record));
  if (entry.transaction) {
    slots_.try_emplace(std::move(entry.id), runtime_.clock).first->second.transaction = *std::move(entry.transaction);
  } else {
    slots_.erase(entry.id);
  }
  return {};
}

void Shard::activate() {
  for (auto& [id, slot] : slots_) tend(id, slot);
}

const Transaction* Shard::find(std::string_view id) const {
  const auto found = slots_.find(id);
  return found != slots_.end() ? &found->second.transaction : nullptr;
}

void Shard::handle(const std::string& id, Request request, Done done, std::optional<ProducerId> fresh_id) {
  const Transaction* current = find(id);
  if (must_wait(current, request)) return handle_after_markers(id, std::move(request), std::move(done));
  if (current == nullptr && std::holds_alternative<Initialize>(request)) {
    if (const Status room = surroundings_.check_room(); !room) return done(fail(room.error()));
  }
  if (!fresh_id && may_need_fresh_id(current, request))
    return handle_with_fresh_id(id, std::move(request), std::move(done));

  Result<Transaction> next = decide(current, request, {runtime_.clock.wall_time(), fresh_id});
  const bool aborts =
      current != nullptr && next && next->phase == Phase::prepare_abort && current->phase == Phase::ongoing;
  if (!next || (current != nullptr && *next == *current)) {
    journal_.confirm_leadership();
  } else if (const Status written = write(id, &*next); !written) {
    return done(fail(written.error()));
  }
  if (aborts) tell_of_abort(id, *next, request);

  if (next && must_wait(&*next, request)) return handle_after_markers(id, std::move(request), std::move(done));
  if (next && std::holds_alternative<End>(request)) return answer_after_markers(id, *std::move(next), std::move(done));
  coordinator::reply_on_commit(journal_, std::move(next), std::move(done));
}

void Shard::tell_of_abort(const std::string& id, const Transaction& aborted, const Request& request) {
  const LogLevel level = std::holds_alternative<End>(request) ? LogLevel::debug : LogLevel::info;
  if (level == LogLevel::debug && runtime_.logger.event_sink() == nullptr) return;
  journal_.when_committed(
      [&logger = runtime_.logger, level, event = abort_event(id, aborted, request)](ErrorCode error) {
        if (error == ErrorCode::none) logger.tell(level, event);
      });
}

void Shard::handle_with_fresh_id(const std::string& id, Request request, Done done) {
  surroundings_.take_producer_id([this, alive = lifetime_.watch(), id, request = std::move(request),
                                  done = std::move(done)](const Result<ProducerId>& fresh_id) mutable {
    if (alive.expired()) return done(fail(ErrorCode::not_coordinator));
    if (!fresh_id) return done(fail(ErrorCode::coordinator_load_in_progress));
    handle(id, std::move(request), std::move(done), *fresh_id);
  });
}

void Shard::handle_after_markers(const std::string& id, Request request, Done done) {
  await_markers(slots_.at(id),
                [this, id, request = std::move(request), done = std::move(done)](ErrorCode outcome) mutable {
                  if (outcome != ErrorCode::none) return done(fail(outcome));
                  handle(id, std::move(request), std::move(done));
                });
}

// Once the decision is committed it stands, however the wait for the markers ends.
void Shard::answer_after_markers(const std::string& id, Transaction prepared, Done done) {
  journal_.when_committed([this, id, prepared = std::move(prepared), done = std::move(done)](ErrorCode error) mutable {
    if (error != ErrorCode::none) return done(fail(error));
    const Transaction* current = find(id);
    if (current == nullptr || !current->is_ending()) return done(std::move(prepared));
    await_markers(slots_.at(id), [prepared = std::move(prepared), done = std::move(done)](ErrorCode) mutable {
      done(std::move(prepared));
    });
  });
}

void Shard::await_markers(Slot& slot, Callback<ErrorCode> then) {
  slot.waiting.push_back(std::move(then));
  if (slot.patience.pending()) return;
  slot.patience.after(longest_wait_for_markers, [&slot] { release(slot, ErrorCode::concurrent_transactions); });
}

void Shard::release(Slot& slot, ErrorCode outcome) {
  slot.patience.cancel();
  for (Callback<ErrorCode>& then : std::exchange(slot.waiting, {})) then(outcome);
}

Status Shard::write(const std::string& id, const Transaction* transaction) {
  KLOG_TRY(journal_.append(build_entry(id, transaction, runtime_.clock.wall_time())));
  if (transaction == nullptr) return {};
  auto& [key, slot] = *slots_.find(id);
  tend(key, slot);
  return {};
}

// Sees to what the phase does next. Here and below `id` is the slot's own key, and only an idle slot is ever erased.
void Shard::tend(const std::string& id, Slot& slot) {
  const Transaction& transaction = slot.transaction;
  const Timestamp now = runtime_.clock.wall_time();
  if (transaction.is_idle()) {
    slot.timer.after(left_of(surroundings_.config.id_expiry, transaction.update_time, now),
                     [this, &id, &slot] { forget(id, slot); });
  } else if (transaction.phase == Phase::ongoing) {
    watch_open(id, slot, runtime_.logger.event_sink() != nullptr && transaction.timeout > long_transaction);
  } else {
    slot.timer.cancel();
    // No marker may leave before the decision is safe: the next coordinator could decide otherwise.
    journal_.when_committed(lifetime_.guard([this, &id, &slot](ErrorCode error) {
      if (error == ErrorCode::none) return deliver(id, slot);
      tend(id, slot);
    }));
  }
}

void Shard::watch_open(const std::string& id, Slot& slot, bool tells_if_long) {
  const Duration span = tells_if_long ? long_transaction : slot.transaction.timeout;
  slot.timer.after(left_of(span, slot.transaction.start_time, runtime_.clock.wall_time()),
                   [this, &id, &slot, tells_if_long] {
                     if (!tells_if_long) return time_out(id, slot);
                     runtime_.logger.tell(open_event(id, slot.transaction));
                     watch_open(id, slot, false);
                   });
}

void Shard::deliver(const std::string& id, Slot& slot) {
  const Transaction& transaction = slot.transaction;
  const Verdict verdict{.producer = transaction.producer,
                        .commit = transaction.phase == Phase::prepare_commit,
                        .bumped = transaction.bumped,
                        .coordinator_epoch = journal_.epoch()};
  slot.delivery.emplace(surroundings_.parts, verdict, transaction.partitions, [this, &id, &slot] { finish(id, slot); });
}

void Shard::finish(const std::string& id, Slot& slot) {
  slot.delivery.reset();
  const Transaction completed = complete(slot.transaction, runtime_.clock.wall_time());
  if (write(id, &completed)) return release(slot, ErrorCode::none);
  slot.timer.after(pause_after_failed_write, [this, &id, &slot] { finish(id, slot); });
}

// A write that succeeds replaces the timer.
void Shard::time_out(const std::string& id, Slot& slot) {
  slot.timer.after(pause_after_failed_write, [this, &id, &slot] { time_out(id, slot); });
  handle(id, TimeOut{}, [](const Result<Transaction>&) {});
}

void Shard::forget(const std::string& id, Slot& slot) {
  if (write(id, nullptr)) return;
  slot.timer.after(pause_after_failed_write, [this, &id, &slot] { forget(id, slot); });
}

}  // namespace klog::txn
