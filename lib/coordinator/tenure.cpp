#include "coordinator/tenure.h"

namespace klog::coordinator {
namespace {

constexpr std::size_t bytes_loaded_a_turn = 256 << 10;
constexpr Duration pause_after_failed_load = 5s;

}  // namespace

Tenure::Tenure(Runtime runtime, const controller::ControlPlane& control,
               std::shared_ptr<replication::Partition> partition, const Duration& commit_timeout,
               const MachineFactory& make_machine, Callback<> on_loaded)
    : runtime_{runtime},
      control_{control},
      partition_{std::move(partition)},
      epoch_{partition_->leader_epoch()},
      commit_timeout_{commit_timeout},
      on_loaded_{std::move(on_loaded)},
      replayed_{partition_->log().start_offset()},
      timer_{runtime.clock},
      release_{runtime.clock, [this] { release_waiters(); }},
      on_change_{std::make_shared<Callback<>>([this] {
        if (!waiters_.empty()) release_.request();
      })},
      machine_{make_machine(*this)} {
  partition_->changed().subscribe(on_change_);
  // Until it has loaded, it will come across them in the log.
  partition_->watch_markers(lifetime_.guard([this](record::BatchView marker) {
    if (loaded_ && !is_over()) replay_appended(marker);
  }));
  load();
}

Tenure::~Tenure() {
  machine_.reset();  // It may have last answers to give.
  for (Waiter& waiter : waiters_) waiter.done(ErrorCode::not_coordinator);
}

void Tenure::resume_loading() {
  if (is_over()) return;
  load();
  if (loaded_) on_loaded_();
}

// It reads past the high watermark, which on a new leader may lag behind what the last one acknowledged.
void Tenure::load() {
  const log::Log& log = partition_->log();
  if (const Status status = replayed_ < log.end_offset() ? load_some() : Status{}; !status) {
    runtime_.logger.error("cannot load {} at offset {}: {}", log.name(), replayed_, status.error());
    return timer_.after(pause_after_failed_load, [this] { resume_loading(); });
  }
  if (replayed_ < log.end_offset()) return;
  runtime_.logger.debug("coordinating {} in epoch {} from offset {}", log.name(), epoch_, replayed_);
  loaded_ = true;
  machine_->activate();
}

// Sees to its own next turn, if one is needed.
Status Tenure::load_some() {
  log::Log& log = partition_->log();
  const Offset from = std::max(replayed_, log.start_offset());
  const log::ReadRequest request{
      .from = from, .up_to = log::UpTo::end, .max_bytes = bytes_loaded_a_turn, .at_least_one = true};
  const log::Read read = KLOG_TRY(log.read(request, lifetime_.guard([this] { resume_loading(); })));
  if (read.pending) return {};

  const Bytes bytes = KLOG_TRY(read.batches.flatten());
  record::Batches batches{bytes.view()};
  for (const record::BatchView batch : batches) {
    if (!batch.crc_ok()) return fail(ErrorCode::corrupt_message, "a batch does not match its checksum");
    KLOG_TRY(replay(batch));
  }
  if (!batches.rest().empty()) return fail(ErrorCode::corrupt_message, "a batch is malformed");
  // With nothing to read, compaction has left nothing between here and the end.
  replayed_ = read.next > from ? read.next : log.end_offset();
  if (replayed_ < log.end_offset()) timer_.after(1us, [this] { resume_loading(); });
  return {};
}

Status Tenure::replay(record::BatchView batch) {
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  for (record::Record record; reader.next(record);) KLOG_TRY(machine_->replay(batch, record));
  KLOG_TRY(reader.status());
  replayed_ = batch.end_offset();
  return {};
}

Status Tenure::append(Bytes batch) {
  KLOG_ASSERT(loaded_, replayed_);
  if (is_over()) return fail(ErrorCode::not_coordinator);
  if (batch.size() > max_batch_bytes) return fail(ErrorCode::message_too_large);
  Result<log::Appended> appended = partition_->append(record::ValidBatch::own(batch), replication::Acks::all);
  if (!appended) {
    if (appended.error().code != ErrorCode::invalid_producer_epoch)
      appended.error().code = ErrorCode::coordinator_not_available;
    return fail(appended.error());
  }
  replay_appended(record::BatchView{batch.data()});
  return {};
}

void Tenure::replay_appended(record::BatchView batch) {
  const Status replayed = replay(batch);
  KLOG_ASSERT(replayed.has_value(), replayed.error());
  replayed_ = partition_->log().end_offset();
}

void Tenure::confirm_leadership() {
  if (!is_over()) roll_call_ = partition_->upkeep().call_roll();
}

void Tenure::when_committed(Callback<ErrorCode> done) {
  waiters_.push_back({.end = replayed_,
                      .roll_call = roll_call_,
                      .deadline = runtime_.clock.now() + commit_timeout_,
                      .done = std::move(done)});
  release_.request();
}

// With too few replicas in sync, one outside the ISR may be elected, but not while this broker's session lasts.
bool Tenure::may_release(const Waiter& waiter) const {
  if (waiter.end > partition_->log().high_watermark()) return false;
  return waiter.roll_call <= confirmed_ ||
         (partition_->has_answered(waiter.roll_call) && (partition_->has_enough_replicas() || control_.in_touch()));
}

void Tenure::release_waiters() {
  if (!loaded_ || is_over()) return;
  while (!waiters_.empty()) {
    const bool committed = may_release(waiters_.front());
    if (const Instant deadline = waiters_.front().deadline; !committed && runtime_.clock.now() < deadline) {
      if (timer_.deadline() != deadline) timer_.at(deadline, [this] { release_waiters(); });
      return;
    }
    if (committed) confirmed_ = waiters_.front().roll_call;
    Callback<ErrorCode> done = std::move(waiters_.front().done);
    waiters_.pop_front();
    done(committed ? ErrorCode::none : ErrorCode::coordinator_not_available);
  }
  timer_.cancel();
}

}  // namespace klog::coordinator
