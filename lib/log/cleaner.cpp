// The steps of a pass. Each runs on the loop, and leaves a job or a checkpoint to wait for.
#include "log/cleaner.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "log/names.h"
#include "log/segment.h"

namespace klog::log {
namespace {

constexpr Duration rest_after_failure = 30s;
constexpr Duration checkpoint_patience = 5s;

// Retention takes whole segments, so a record that was merged with the newest in each pass would never expire.
std::int64_t era_of(Timestamp time, const config::TopicConfig& config) {
  if (!config.expires || config.retention_time >= forever) return 0;
  return raw(time) / std::max<std::int64_t>(to_millis(config.retention_time) / 4, 1);
}

}  // namespace

struct Cleaner::Pass {
  Log& log;
  std::uint64_t loads;  // If the log's count moves on, it has been cut back and the pass is void.
  Offset end;
  std::optional<Cleaning::Order> order;
  std::uint64_t size_before;

  std::shared_ptr<Compaction> compaction;
  Offset next{};  // The base of the segment to scan or rewrite. Retention may take it away between two steps.

  // The segment being made.
  std::shared_ptr<Compaction::Output> output;
  SegmentSummary summary;
  std::string path;
  int source_count = 0;
  std::int64_t era = 0;  // Of its records.

  Lifetime lifetime;
};

Cleaner::Cleaner(Context& context) : context_{context}, watchdog_{context.runtime.clock} {}

Cleaner::~Cleaner() {
  if (pass_ && pass_->compaction) pass_->compaction->cancel();
}

void Cleaner::forget(const Log& log) {
  if (!pass_ || &pass_->log != &log) return;
  pass_->order.reset();
  end(fail(ErrorCode::cancelled));
}

void Cleaner::begin(Log& log, Offset end, std::optional<Cleaning::Order> order) {
  pass_.reset(new Pass{
      .log = log, .loads = log.loads_, .end = end, .order = std::move(order), .size_before = log.size_in_bytes()});
  if (end <= log.first_held_offset()) return this->end({});
  proceed(&Cleaner::open_scratch);
}

void Cleaner::proceed(Status (Cleaner::*step)()) {
  const bool is_void = pass_->loads != pass_->log.loads_ || !pass_->log.config().compacted;
  if (context_.failure || is_void) return end(fail(ErrorCode::cancelled));
  pass_->next = std::max(pass_->next, pass_->log.first_held_offset());
  if (const Status taken = (this->*step)(); !taken) end(taken);
}

void Cleaner::work(std::move_only_function<Status(Compaction&)> job, Status (Cleaner::*next)()) {
  context_.runtime.workers.run(
      Workers::Lane::cleaner,
      [compaction = pass_->compaction, job = std::move(job)]() mutable { return job(*compaction); },
      pass_->lifetime.guard([this, next](const Status& done) { done ? proceed(next) : end(done); }));
}

void Cleaner::await_checkpoint(Status (Cleaner::*next)()) {
  watch_checkpoint();
  pass_->log.after_checkpoint(pass_->lifetime.guard([this, next] {
    watchdog_.cancel();
    proceed(next);
  }));
}

// A replica that is down can put a checkpoint off for any time, and the other logs must not wait for that.
void Cleaner::watch_checkpoint() {
  watchdog_.after(checkpoint_patience,
                  [this] { pass_->log.may_checkpoint() ? watch_checkpoint() : end(fail(ErrorCode::cancelled)); });
}

Result<Compaction::Source> Cleaner::take_source() {
  const std::size_t number = pass_->log.segment_number(pass_->next);
  Segment& segment = *pass_->log.segments_[number];
  auto file = KLOG_TRY(segment.file());
  pass_->next = pass_->log.segment_end(number);
  return Compaction::Source{
      .file = std::move(file), .path = segment.path(), .base = segment.base(), .size = segment.size()};
}

// The file loses its name at once, so its space comes back however the pass ends.
Status Cleaner::open_scratch() {
  KLOG_TRY(context_.space.check(Space::Need::copies));
  const std::string path = join(pass_->log.directory_, scratch_name);
  auto scratch = KLOG_TRY(context_.runtime.disk.open(path, Disk::Open::fresh));
  KLOG_TRY(context_.runtime.disk.remove(path));
  pass_->compaction = std::make_shared<Compaction>(terms_for(pass_->log, pass_->end), std::move(scratch));
  return scan();
}

Status Cleaner::scan() {
  if (pass_->next >= pass_->end) {
    pass_->next = Offset{0};
    work(&Compaction::sift, &Cleaner::start_output);
    return {};
  }
  auto source = KLOG_TRY(take_source());
  work([source = std::move(source)](Compaction& compaction) { return compaction.scan(source); }, &Cleaner::scan);
  return {};
}

// Segments are swapped oldest first, so at no time is a tombstone gone and a record that it deleted still there.
Status Cleaner::start_output() {
  Pass& pass = *pass_;
  if (pass.next >= pass.end) {
    pass.log.cleaning().cleaned = pass.compaction->outcome(pass.end);
    await_checkpoint(&Cleaner::conclude);
    return {};
  }
  const SegmentSummary& first = pass.log.segments_[pass.log.segment_number(pass.next)]->index().summary();
  pass.summary = {
      .base = first.base, .first_timestamp = first.first_timestamp, .full = true, .rewrites = first.rewrites + 1};
  pass.path =
      join(pass.log.directory_, segment_file_name(first.base, log_suffix) + staged_suffix(pass.summary.rewrites));
  auto file = KLOG_TRY(context_.runtime.disk.open(pass.path, Disk::Open::fresh));
  pass.output = std::make_shared<Compaction::Output>(Compaction::Output{.file = std::move(file), .base = first.base});
  pass.source_count = 0;
  return extend_output();
}

// Takes in one segment after another while the next is sure to fit.
Status Cleaner::extend_output() {
  Pass& pass = *pass_;
  const Log& log = pass.log;
  const auto next_fits = [&] {
    const std::size_t number = log.segment_number(pass.next);
    const auto size = static_cast<std::uint64_t>(pass.output->index.indexer.size);
    const Segment& next = *log.segments_[number];
    const bool has_room = std::cmp_less_equal(size + next.size(), log.config().segment_bytes);
    return (size == 0 || (has_room && era_of(log.latest_in(next), log.config()) == pass.era)) &&
           log.segment_end(number) - pass.output->base <= std::numeric_limits<std::int32_t>::max();
  };
  if (pass.source_count == 0 || (pass.next < pass.end && next_fits())) {
    ++pass.source_count;
    // Retention dates a segment without timestamps by this, so a merged one must count as its youngest part.
    const Segment& part = *log.segments_[log.segment_number(pass.next)];
    pass.summary.first_timestamp = std::max(pass.summary.first_timestamp, part.index().summary().first_timestamp);
    pass.era = era_of(log.latest_in(part), log.config());
    auto source = KLOG_TRY(take_source());
    work([source = std::move(source),
          output = pass.output](Compaction& compaction) { return compaction.rewrite(source, *output); },
         &Cleaner::extend_output);
    return {};
  }
  if (pass.source_count == 1 && !pass.output->differs) {
    discard_output();
    return start_output();
  }
  work([output = pass.output](Compaction& compaction) { return compaction.finish(*output); }, &Cleaner::swap_output);
  return {};
}

Status Cleaner::swap_output() {
  Pass& pass = *pass_;
  // Retention has taken its first source. The others are still as they were, and must not be passed over.
  if (pass.output->base < pass.log.first_held_offset()) return fail(ErrorCode::cancelled);

  const auto output = std::exchange(pass.output, nullptr);
  pass.summary.indexer = output->index.indexer;
  auto segment = std::make_unique<Segment>(context_, pass.log.directory_, pass.summary);
  segment->set_staged(true);
  segment->index().replace(std::move(output->index));
  for (const AbortedTransaction& aborted : output->aborted) segment->index().add(aborted);
  pass.log.replace_segments(std::move(segment), pass.next);
  await_checkpoint(&Cleaner::start_output);
  return {};
}

Status Cleaner::conclude() {
  context_.runtime.logger.debug("compacted {} below offset {}, from {} bytes to {}", pass_->log.name(), pass_->end,
                                pass_->size_before, pass_->log.size_in_bytes());
  end({});
  return {};
}

void Cleaner::discard_output() {
  const auto output = std::exchange(pass_->output, nullptr);
  if (!output) return;
  std::ignore = context_.runtime.disk.remove(pass_->path);  // Else the next pass or the next start does.
  context_.close_later(output->file);
}

// A failure harms nothing that the log holds, so it stops neither the broker nor the cleaning of other logs.
void Cleaner::end(const Status& outcome) {
  watchdog_.cancel();
  discard_output();
  const std::unique_ptr<Pass> pass = std::move(pass_);
  if (pass->compaction) {
    pass->compaction->cancel();
    // Its scratch file closes there, after any job that is still running.
    context_.runtime.workers.submit(Workers::Lane::cleaner, [compaction = std::move(pass->compaction)] {}, [] {});
  }
  const Instant now = context_.runtime.clock.now();
  context_.agenda.by(Agenda::Chore::clean, now);

  Cleaning& cleaning = pass->log.cleaning();
  if (!outcome && outcome.error().code == ErrorCode::cancelled) {
    if (!cleaning.order) cleaning.order = std::move(pass->order);
    return;
  }
  if (!outcome) {
    context_.runtime.logger.error("cannot compact {}: {}", pass->log.name(), outcome.error());
    pass->log.suspect(outcome.error());
    cleaning.rest_until = now + rest_after_failure;
  }
  if (pass->order) pass->order->done(outcome);
}

}  // namespace klog::log
