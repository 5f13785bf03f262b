#pragma once

#include <deque>
#include <memory>

#include "runtime/runtime.h"
#include "tiered/layout.h"
#include "tiered/object_store.h"
#include "tiered/shelf.h"

namespace klog::tiered {

// Brings indexes and chunks from the store, a few at a time, and keeps them in bounded memory while they are in use.
// What is at hand is given at once. Otherwise the result is empty, and `on_ready` is called, later, when it is worth
// asking again; it is taken only then. Every failure is `store_unavailable`, as is a download that takes seconds,
// though that goes on. They are logged here.
// Threads: the loop only.
class Downloads {
 public:
  using Index = std::shared_ptr<const RemoteIndex>;

  static constexpr std::size_t width = 4;

  Downloads(Runtime runtime, std::shared_ptr<ObjectStore> store, std::size_t capacity);

  Result<Index> index(const SegmentName& name, const metadata::RemoteSegment& segment, Callback<>& on_ready);
  // If it must be downloaded, so are the next ones that `wanted_bytes` cover.
  Result<Bytes> chunk(const Index& index, std::size_t number, std::size_t wanted_bytes, Callback<>& on_ready);
  // Whether it is at hand or on its way.
  bool has_chunk(const Index& index, std::size_t number);
  // Starts a large download from that chunk on, unless it would hold up or push out what a consumer is waiting for.
  bool prefetch(const Index& index, std::size_t number);
  std::size_t prefetch_size() const { return prefetch_size_; }

 private:
  using ChunkKey = std::pair<SegmentName, std::size_t>;
  // Runs on the loop when it has a slot, or with the error that has made it pointless.
  using Job = Callback<std::optional<Error>>;

  void fetch_chunks(const Index& index, std::size_t first, std::size_t wanted_bytes);
  void settle_chunks(const Index& index, std::size_t first, std::vector<Result<Bytes>> chunks);
  void settle_index(const SegmentName& name, Offset end, Result<RemoteIndex> index);
  void run(auto download, auto settle);
  void enqueue(Job job);
  void advance();
  Error report(const Error& error, Offset end);

  Runtime runtime_;
  std::shared_ptr<ObjectStore> store_;
  std::size_t prefetch_size_;
  Shelf<SegmentName, Index> indexes_;
  Shelf<ChunkKey, Bytes> chunks_;
  std::deque<Job> queue_;
  std::size_t running_ = 0;
  std::optional<Error> outage_;  // Since the last advance().
  Instant quiet_until_;
  Timer idle_;
  Lifetime lifetime_;
};

}  // namespace klog::tiered
