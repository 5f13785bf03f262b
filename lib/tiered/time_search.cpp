#include "tiered/time_search.h"

#include <algorithm>

namespace klog::tiered {
namespace {

TimeSearch::Found search_chunk(const Bytes& chunk, TimeSearch::Query query) {
  std::optional<log::TimedOffset> best;
  for (const record::BatchView batch : record::Batches{chunk.view()}) {
    if (!query.may_match(batch)) continue;
    const auto found = KLOG_TRY(log::search_batch(batch, query));
    if (found && !query.wants_largest) return found;
    if (found && (!best || found->timestamp > best->timestamp)) best = found;
  }
  return best;
}

// Segments or chunks that end after `query.from`. The first of them may owe its timestamp to a record before that.
template <class Part>
const Part* first_candidate(std::span<const Part> parts, const TimeSearch::Query& query) {
  Timestamp floor = query.at_least;
  for (std::size_t number = 1; query.wants_largest && number < parts.size(); ++number) {
    floor = std::max(floor, parts[number].max_timestamp);
  }
  const auto found = std::ranges::find_if(parts, [&](const Part& part) { return part.max_timestamp >= floor; });
  return found == parts.end() ? nullptr : &*found;
}

}  // namespace

void TimeSearch::start(Parts parts, Query query, Callback<Found> done) {
  resume(std::make_shared<TimeSearch>(std::move(parts), query, std::move(done)));
}

void TimeSearch::resume(const Self& self) {
  const Result<bool> waits = self->step(self);
  if (!waits) return self->done_(fail(waits.error()));
  if (!*waits) self->done_(self->best_);
}

Result<bool> TimeSearch::step(const Self& self) {
  const std::optional<RemoteLog> log = parts_.locate();
  if (!log) return fail(ErrorCode::not_leader_or_follower);
  Callback<> on_ready = [self] { resume(self); };
  while (query_.from < log->end) {
    const metadata::RemoteSegment* segment = first_candidate(log->tier.from(query_.from), query_);
    if (segment == nullptr || segment->base >= log->end) break;
    const Downloads::Index index = KLOG_TRY(parts_.downloads.index(log->name_of(*segment), *segment, on_ready));
    if (!index) return true;
    const Chunk* chunk = first_candidate(std::span{index->chunks}.subspan(index->chunk_at(query_.from)), query_);
    if (chunk == nullptr) {
      query_.from = segment->end;
      continue;
    }
    const auto number = static_cast<std::size_t>(chunk - index->chunks.data());
    Bytes bytes = KLOG_TRY(parts_.downloads.chunk(index, number, 0, on_ready));
    if (!bytes.empty()) scan(self, std::move(bytes), chunk->end);
    return true;
  }
  return false;
}

void TimeSearch::scan(const Self& self, Bytes chunk, Offset end) {
  parts_.workers.run(
      Workers::Lane::compute, [chunk = std::move(chunk), query = query_] { return search_chunk(chunk, query); },
      parts_.lifetime.guard([this, self, end](const Found& found) {
        const bool is_last = !found || (*found && (!query_.wants_largest || raw((*found)->timestamp) == INT64_MAX));
        if (is_last) return done_(found);
        query_.from = end;
        if (*found) {
          best_ = *found;
          query_.at_least = successor(best_->timestamp);
        }
        resume(self);
      }));
}

}  // namespace klog::tiered
