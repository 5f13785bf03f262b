#include "tiered/transfer.h"

#include <algorithm>

#include "base/crc32c.h"
#include "record/batch.h"

namespace klog::tiered {
namespace {

// A fetch usually asks for a megabyte of a partition.
constexpr std::uint64_t largest_chunk = 1 << 20, fewest_chunks = 8;

// The next sound batches of the file, about `size` bytes of them, without those outside the export's offsets.
Result<Bytes> next_batches(log::Export& source, std::uint64_t size) {
  log::Inspection& file = source.segment;
  const std::uint64_t position = file.position;
  file.stop = std::min(position + size, file.size);
  file.leaves_straddler = true;
  KLOG_TRY(file.run());
  const Bytes bytes = KLOG_TRY(file.file->read_exactly(position, file.position - position));
  std::size_t skipped = 0, length = 0;
  for (const record::BatchView batch : record::Batches{bytes.view()}) {
    if (batch.end_offset() > source.end) break;
    (batch.end_offset() <= source.base ? skipped : length) += batch.size();
  }
  return bytes.slice(skipped, length);
}

Chunk append_chunk(metadata::RemoteSegment& segment, std::string_view batches) {
  Chunk chunk{.position = segment.size, .size = static_cast<std::uint32_t>(batches.size()), .crc = crc32c(batches)};
  for (const record::BatchView batch : record::Batches{batches}) {
    chunk.end = batch.end_offset();
    chunk.max_timestamp = std::max(chunk.max_timestamp, batch.max_timestamp());
    segment.last_epoch = batch.leader_epoch();
  }
  segment.end = chunk.end;
  segment.size += chunk.size;
  segment.max_timestamp = std::max(segment.max_timestamp, chunk.max_timestamp);
  return chunk;
}

}  // namespace

Result<metadata::RemoteSegment> upload_segment(ObjectStore& store, const SegmentName& name, log::Export source,
                                               const std::weak_ptr<const void>& wanted) {
  metadata::RemoteSegment segment{.revision = name.revision, .base = source.base, .end = source.base};
  RemoteIndex index{.name = name, .aborted = std::move(source.aborted), .prelude = std::move(source.prelude)};
  const std::uint64_t chunk_size = std::min(source.segment.size / fewest_chunks + 1, largest_chunk);

  auto upload = KLOG_TRY(store.upload(name.batches()));
  while (source.segment.position < source.segment.size && source.segment.next < source.end) {
    if (wanted.expired()) return fail(ErrorCode::cancelled);
    const Bytes batches = KLOG_TRY(next_batches(source, chunk_size));
    if (batches.empty()) continue;
    index.chunks.push_back(append_chunk(segment, batches.view()));
    KLOG_TRY(upload->write(batches.view()));
  }
  if (segment.end == segment.base) {
    return fail(ErrorCode::corrupt_message, fmt::format("{} lacks offset {}", source.segment.path, source.base));
  }
  KLOG_TRY(upload->finish());

  upload = KLOG_TRY(store.upload(name.index()));
  KLOG_TRY(upload->write(index.encode()));
  KLOG_TRY(upload->finish());
  return segment;
}

Result<RemoteIndex> download_index(ObjectStore& store, const SegmentName& name,
                                   const metadata::RemoteSegment& segment) {
  const Bytes bytes = KLOG_TRY(store.read(name.index(), std::nullopt));
  return RemoteIndex::decode(bytes, name, segment);
}

std::vector<Result<Bytes>> download_chunks(ObjectStore& store, const SegmentName& name, std::span<const Chunk> chunks) {
  const std::uint64_t from = chunks.front().position, to = chunks.back().position + chunks.back().size;
  const Result<Bytes> all = store.read(name.batches(), ObjectStore::Range{from, to - from});
  const auto check = [&](const Chunk& chunk) -> Result<Bytes> {
    if (!all) return all;
    Bytes bytes = all->slice(chunk.position - from, chunk.size);
    // A slice would keep the whole download in memory for as long as the cache keeps one chunk.
    if (crc32c(bytes.view()) == chunk.crc) return chunks.size() > 1 ? Bytes::copy_of(bytes.view()) : bytes;
    return fail(ErrorCode::corrupt_message, fmt::format("{} is damaged within the {} bytes from position {}",
                                                        name.batches(), chunk.size, chunk.position));
  };
  std::vector<Result<Bytes>> checked;
  for (const Chunk& chunk : chunks) checked.push_back(check(chunk));
  return checked;
}

}  // namespace klog::tiered
