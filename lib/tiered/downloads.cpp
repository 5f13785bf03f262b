#include "tiered/downloads.h"

#include <algorithm>

#include "tiered/transfer.h"

namespace klog::tiered {
namespace {

// Large enough that a request's own cost is small beside it.
constexpr std::size_t largest_download = 4 << 20;
constexpr std::size_t index_capacity = 8 << 20, least_weight = 256;
constexpr Duration kept_while_idle = 1min, pause_between_complaints = 5s;

std::size_t weight_of(const RemoteIndex& index) {
  return least_weight + index.chunks.size() * sizeof(Chunk) + index.aborted.size() * sizeof(log::AbortedTransaction);
}

template <class Key, class Value>
Result<Value> take_or_wait(Shelf<Key, Value>& shelf, typename Shelf<Key, Value>::Item& item, Callback<>& on_ready,
                           Instant now) {
  if (!item.outcome) {
    if (now >= item.overdue_at) return fail(ErrorCode::store_unavailable, "the store is slow, or has just failed");
    if (on_ready) item.waiters.push_back(std::exchange(on_ready, nullptr));
    return Value{};
  }
  shelf.touch(item);
  return *item.outcome;
}

}  // namespace

Downloads::Downloads(Runtime runtime, std::shared_ptr<ObjectStore> store, std::size_t capacity)
    : runtime_{runtime},
      store_{std::move(store)},
      prefetch_size_{std::min(largest_download, capacity / 8)},
      indexes_{index_capacity},
      chunks_{capacity},
      idle_{runtime.clock} {}

void Downloads::run(auto download, auto settle) {
  ++running_;
  runtime_.workers.run(
      Workers::Lane::remote, [store = store_, download] { return download(*store); },
      lifetime_.guard([this, settle](auto outcome) {
        --running_;
        settle(std::move(outcome));
        advance();
      }));
}

Result<Downloads::Index> Downloads::index(const SegmentName& name, const metadata::RemoteSegment& segment,
                                          Callback<>& on_ready) {
  auto* item = indexes_.find(name, runtime_.clock.now());
  if (item == nullptr) {
    item = &indexes_.expect(name, 0, runtime_.clock.now());
    enqueue([this, name, segment](const std::optional<Error>& outage) {
      if (outage) return settle_index(name, segment.end, fail(*outage));
      run([=](ObjectStore& store) { return download_index(store, name, segment); },
          [this, name, segment](Result<RemoteIndex> index) { settle_index(name, segment.end, std::move(index)); });
    });
  }
  return take_or_wait(indexes_, *item, on_ready, runtime_.clock.now());
}

void Downloads::settle_index(const SegmentName& name, Offset end, Result<RemoteIndex> index) {
  if (index) index->prelude = {};
  const std::size_t weight = index ? weight_of(*index) : least_weight;
  Result<Index> kept =
      index ? Result<Index>{std::make_shared<RemoteIndex>(*std::move(index))} : fail(report(index.error(), end));
  for (Callback<>& waiter : indexes_.settle(name, std::move(kept), weight, runtime_.clock.now())) waiter();
}

Result<Bytes> Downloads::chunk(const Index& index, std::size_t number, std::size_t wanted_bytes, Callback<>& on_ready) {
  const Instant now = runtime_.clock.now();
  if (!has_chunk(index, number)) fetch_chunks(index, number, std::min(wanted_bytes, prefetch_size_));
  return take_or_wait(chunks_, *chunks_.find({index->name, number}, now), on_ready, now);
}

bool Downloads::has_chunk(const Index& index, std::size_t number) {
  return chunks_.find({index->name, number}, runtime_.clock.now()) != nullptr;
}

bool Downloads::prefetch(const Index& index, std::size_t number) {
  if (running_ + queue_.size() + 1 >= width || !chunks_.has_room_ahead(prefetch_size_)) return false;
  fetch_chunks(index, number, prefetch_size_);
  return true;
}

void Downloads::fetch_chunks(const Index& index, std::size_t first, std::size_t wanted_bytes) {
  std::size_t last = first;
  for (std::size_t bytes = 0; last < index->chunks.size(); ++last) {
    bytes += index->chunks[last].size;
    if (last > first && (bytes > wanted_bytes || has_chunk(index, last))) break;
    chunks_.expect({index->name, last}, index->chunks[last].size, runtime_.clock.now());
  }
  enqueue([this, index, first, count = last - first](const std::optional<Error>& outage) {
    if (outage) return settle_chunks(index, first, std::vector<Result<Bytes>>(count, fail(*outage)));
    run(
        [=](ObjectStore& store) {
          return download_chunks(store, index->name, std::span{index->chunks}.subspan(first, count));
        },
        [this, index, first](std::vector<Result<Bytes>> chunks) { settle_chunks(index, first, std::move(chunks)); });
  });
}

// From the last to the first, which is needed soonest and so must be the last to be pushed out.
void Downloads::settle_chunks(const Index& index, std::size_t first, std::vector<Result<Bytes>> chunks) {
  for (; !chunks.empty(); chunks.pop_back()) {
    Result<Bytes>& chunk = chunks.back();
    if (!chunk) chunk = fail(report(chunk.error(), index->chunks[first + chunks.size() - 1].end));
    const std::size_t weight = std::max(chunk ? chunk->size() : 0, least_weight);
    const ChunkKey key{index->name, first + chunks.size() - 1};
    for (Callback<>& waiter : chunks_.settle(key, std::move(chunk), weight, runtime_.clock.now())) waiter();
  }
}

void Downloads::enqueue(Job job) {
  queue_.push_back(std::move(job));
  if (running_ < width) runtime_.clock.defer(lifetime_.guard([this] { advance(); }));
}

// When the store has not answered one download, those in the queue fail with it, and do not each wait as long.
void Downloads::advance() {
  if (const std::optional<Error> outage = outage_) {
    for (Job& job : std::exchange(queue_, {})) job(outage);
    outage_.reset();
  }
  for (; !queue_.empty() && running_ < width; queue_.pop_front()) queue_.front()(std::nullopt);
  idle_.after(kept_while_idle, [this] {
    indexes_.clear();
    chunks_.clear();
  });
}

Error Downloads::report(const Error& error, Offset end) {
  if (error.code == ErrorCode::store_unavailable) outage_ = error;
  if (const Instant now = runtime_.clock.now(); now >= quiet_until_) {
    quiet_until_ = now + pause_between_complaints;
    runtime_.logger.error("cannot read remote records before offset {}: {}", end, error);
  }
  return {.code = ErrorCode::store_unavailable, .cause = error.cause, .fix = error.fix};
}

}  // namespace klog::tiered
