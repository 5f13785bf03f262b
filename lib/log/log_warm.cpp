// Records that have been at rest are read and checked on a worker first, so that the loop never waits for the disk to
// serve a backlog. This only saves work: what it cannot vouch for, the read that follows inspects by itself.
#include <algorithm>

#include "log/inspection.h"
#include "log/log.h"
#include "log/scanner.h"
#include "log/segment.h"

namespace klog::log {
namespace {

constexpr std::size_t most_warm_runs = 16;
constexpr Duration vouched_for = 1s;

using SoundRange = std::pair<std::uint64_t, std::uint64_t>;

// Goes from a batch at or before the one that holds `next`. Gives the positions between which all is sound.
Result<SoundRange> warm_up(Inspection inspection, std::size_t max_bytes) {
  Scanner scanner{*inspection.file, inspection.path, inspection.position, inspection.size, Scanner::header_window};
  for (std::optional<record::BatchView> batch; !batch || batch->end_offset() <= inspection.next;) {
    batch = KLOG_TRY(scanner.next());
    if (!batch) return fail(ErrorCode::not_found);
  }
  inspection.position = scanner.position();
  inspection.stop = std::min<std::uint64_t>(inspection.size, scanner.position() + std::max<std::size_t>(max_bytes, 1));
  inspection.leaves_straddler = true;
  std::ignore = inspection.run();
  return std::pair{scanner.position(), inspection.position};
}

}  // namespace

bool Log::is_at_rest(const Segment& segment, std::uint64_t position) const {
  return &segment != &active() || !segment.is_fresh(position, wall_time());
}

// However slow a reader is, the run that was warmed for it counts once. Else a live partition in the same fetch,
// which is answered at once, could starve this one.
const Log::WarmRun* Log::take_warm_run(Offset from) {
  const Instant now = context_.runtime.clock.now();
  std::erase_if(warm_runs_, [&](const WarmRun& run) {
    return run.generation != generation_ || (run.taken && now - run.time > vouched_for);
  });
  const auto run = std::ranges::find(warm_runs_, from, &WarmRun::from);
  if (run == warm_runs_.end()) return nullptr;
  if (now - run->time > vouched_for) run->sound_until = run->position;
  run->taken = true;
  return &*run;
}

// With too many offsets under way, a reader waits for another's, and asks again.
void Log::warm(const ReadRequest& request, Callback<> on_ready) {
  const bool has_room = warm_waiters_.size() < most_warm_runs || warm_waiters_.contains(request.from);
  std::vector<Callback<>>& waiters = has_room ? warm_waiters_[request.from] : warm_waiters_.begin()->second;
  waiters.push_back(std::move(on_ready));
  if (waiters.size() > 1) return;
  context_.reads.enter([this, request, alive = lifetime_.watch()] {
    if (!alive.expired()) start_warming(request);
    return !alive.expired();
  });
}

// The log may have changed since the read, in the queue for the worker.
Result<Inspection> Log::plan_warming(Offset from) {
  if (from < first_held_offset() || from >= tail_.start()) return fail(ErrorCode::not_found);
  Segment& segment = *segments_[segment_number(from)];
  const auto offsets = segment.index().offsets_from(from);
  if (!offsets) return fail(ErrorCode::not_found);
  const std::uint64_t floor = floor_position(*offsets, from - segment.base());
  return plan_settled_inspection(segment, floor, from, segment.index().covered());
}

void Log::start_warming(const ReadRequest& request) {
  context_.runtime.workers.run(
      Workers::Lane::read,
      [plan = plan_warming(request.from), max_bytes = request.max_bytes] {
        return plan ? warm_up(*plan, max_bytes).value_or(SoundRange{}) : SoundRange{};
      },
      context_.lifetime.guard([this, &context = context_, alive = lifetime_.watch(), from = request.from,
                               generation = generation_](SoundRange sound) {
        context.reads.leave();
        if (!alive.expired())
          finish_warming({from, sound.first, sound.second, generation, context.runtime.clock.now()});
      }));
}

void Log::finish_warming(const WarmRun& run) {
  std::erase_if(warm_runs_, [&](const WarmRun& older) { return older.from == run.from; });
  if (warm_runs_.size() == most_warm_runs) {
    const auto spent = std::ranges::find_if(warm_runs_, &WarmRun::taken);
    warm_runs_.erase(spent == warm_runs_.end() ? warm_runs_.begin() : spent);
  }
  warm_runs_.push_back(run);
  call_all(std::move(warm_waiters_.extract(run.from).mapped()));
}

}  // namespace klog::log
