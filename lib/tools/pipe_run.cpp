#include "tools/pipe_run.h"

#include <algorithm>

#include "base/units.h"
#include "tools/transaction_report.h"

namespace klog::tools {
namespace {

constexpr int attempts_for_a_batch = 5;
constexpr std::size_t records_per_send = 2048;
// Half of the shortest offsets.retention.minutes.
constexpr Duration renewal_interval = 30s;

// The transaction is lost, but through no fault of its records or of the producer.
bool is_worth_another_transaction(ErrorCode code) {
  using enum ErrorCode;
  return code == transaction_abortable || code == invalid_txn_state || code == transaction_timed_out ||
         code == out_of_order_sequence_number || code == unknown_producer_id;
}

Error about_batch(const InputBatch& batch, Error error) {
  const auto first =
      std::ranges::find_if(batch.parts, [](const client::Fetched& part) { return !part.records.empty(); });
  if (first == batch.parts.end() || error.code == ErrorCode::commit_outcome_unknown) return error;
  (error.fix.empty() ? error.cause : error.fix) +=
      fmt::format(" (the batch of {} from offset {} of {} on was not committed)",
                  format_count(static_cast<std::int64_t>(batch.records), "record"), first->records.front().offset,
                  first->partition);
  return error;
}

}  // namespace

PipeRun::PipeRun(client::Settings settings, PipeJob job)
    : settings_{std::move(settings)},
      job_{std::move(job)},
      source_{reading_, settings_, job_.source, job_.stop_at_end},
      transform_{job_.command, job_.json},
      producer_{writing_, settings_, [](const client::Delivery&) {}},
      writers_admin_{writing_, settings_} {}

Status PipeRun::run() {
  if (Status connected = connect(); !connected) return stops_ > 0 ? Status{} : connected;
  Status status = pump();
  if (status || !is_retriable(status.error().code)) await_markers(writing_, settings_);
  return status;
}

void PipeRun::stop() {
  if (++stops_ > 1 || !connected_) writing_.interrupt();
  reading_.interrupt();
}

std::string PipeRun::outcome() const {
  return fmt::format("{} {} read and {} written, in {}", format_count(read_, "record"), read_ == 1 ? "was" : "were",
                     written_, format_count(transactions_, "transaction"));
}

// A mistake in the command line must not fence a pipe that is running.
Status PipeRun::connect() {
  KLOG_TRY(source_.check());
  KLOG_TRY(producer_.count_partitions(job_.destination));
  KLOG_TRY(producer_.init_transactions());
  KLOG_TRY(source_.start());
  connected_ = true;
  return {};
}

// The command runs before the transaction begins, so a slow one holds up no reader and meets no timeout.
Status PipeRun::pump() {
  for (client::Deadline renewal{Duration{}}; stops_ == 0;) {
    // A group without members loses the offsets of quiet partitions, which the next run would then read again.
    if (renewal.left() == Duration{} && !source_.positions().empty()) {
      KLOG_TRY(deliver({}, source_.positions()));
      renewal = client::Deadline{renewal_interval};
    }
    const Result<std::optional<InputBatch>> input = source_.next();
    if (stops_ > 0 || (input && !*input)) break;
    if (!input) return fail(input.error());
    const InputBatch& batch = **input;
    if (batch.next.empty()) continue;
    const auto output = transform_.apply(batch);
    const Status delivered = output ? deliver(*output, batch.next) : fail(output.error());
    if (!delivered) return fail(about_batch(batch, delivered.error()));
    read_ += static_cast<std::int64_t>(batch.records);
    written_ += std::ssize(*output);
    if (batch.records > 0) ++transactions_;
  }
  return {};
}

Status PipeRun::deliver(std::span<const client::OutgoingRecord> records, const client::Positions& next) {
  for (int attempt = 1;; ++attempt) {
    Status committed = transact(records, next);
    if (committed) return committed;
    if (!producer_.abort() || attempt == attempts_for_a_batch ||
        !is_worth_another_transaction(committed.error().code)) {
      return committed;
    }
  }
}

Status PipeRun::transact(std::span<const client::OutgoingRecord> records, const client::Positions& next) {
  KLOG_TRY(producer_.begin());
  while (!records.empty()) {
    const std::size_t count = std::min(records.size(), records_per_send);
    KLOG_TRY(producer_.send(job_.destination, records.first(count)));
    records = records.subspan(count);
  }
  KLOG_TRY(producer_.send_offsets({settings_.group_id}, next));
  KLOG_TRY(source_.check_same_topic(writers_admin_));
  Status committed = producer_.commit();
  if (committed || committed.error().code != ErrorCode::cancelled) return committed;
  return fail(ErrorCode::commit_outcome_unknown, "stopped waiting for the commit",
              "the next run goes on from the right place either way");
}

}  // namespace klog::tools
