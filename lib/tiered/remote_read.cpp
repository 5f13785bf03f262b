#include "tiered/remote_read.h"

#include "record/batch.h"

namespace klog::tiered {
namespace {

constexpr std::size_t downloads_ahead = Downloads::width - 1;

// Adds the batches of a chunk that the request asks for. Returns whether it has room for those of the next.
bool gather_chunk(const Bytes& chunk, Offset end, const log::ReadRequest& request, log::Read& read) {
  std::size_t skipped = 0, length = 0;
  for (const record::BatchView batch : record::Batches{chunk.view()}) {
    if (batch.end_offset() <= request.from) {
      skipped += batch.size();
      continue;
    }
    const std::size_t size = read.batches.size() + length;
    if (read.next >= end || (size + batch.size() > request.max_bytes && !(request.at_least_one && size == 0))) break;
    length += batch.size();
    read.next = batch.end_offset();
  }
  read.batches.append(chunk.slice(skipped, length));
  return skipped + length == chunk.size() && read.next < end;
}

// Keeps a few downloads going beyond `from`, into the next segments too.
void read_ahead(Downloads& downloads, const RemoteLog& log, Offset from) {
  Callback<> nobody;
  std::size_t ahead = 0;
  for (const metadata::RemoteSegment& segment : log.tier.from(from)) {
    if (segment.base >= log.end) return;
    const Downloads::Index index = downloads.index(log.name_of(segment), segment, nobody).value_or(nullptr);
    if (!index) return;
    for (std::size_t number = index->chunk_at(from); number < index->chunks.size(); ++number) {
      if (!downloads.has_chunk(index, number) && !downloads.prefetch(index, number)) return;
      ahead += index->chunks[number].size;
      if (ahead > downloads_ahead * downloads.prefetch_size() || index->chunks[number].end >= log.end) return;
    }
  }
}

}  // namespace

Result<log::Read> read_remote(Downloads& downloads, const RemoteLog& log, const log::ReadRequest& request,
                              Callback<> on_ready) {
  log::Read read{.next = request.from, .more = true};
  if (request.max_bytes == 0 && !request.at_least_one) return read;
  log::Read pending{.next = request.from, .pending = true};

  const metadata::RemoteSegment& segment = log.tier.from(request.from).front();
  const Downloads::Index index = KLOG_TRY(downloads.index(log.name_of(segment), segment, on_ready));
  if (!index) return pending;
  const std::size_t first = index->chunk_at(request.from);
  const Bytes chunk = KLOG_TRY(downloads.chunk(index, first, request.max_bytes, on_ready));
  if (chunk.empty()) return pending;

  // Later chunks come along only if they are at hand and sound.
  Callback<> nobody;
  bool has_room = gather_chunk(chunk, log.end, request, read);
  for (std::size_t number = first + 1; has_room && number < index->chunks.size() && downloads.has_chunk(index, number);
       ++number) {
    const Bytes later = downloads.chunk(index, number, 0, nobody).value_or(Bytes{});
    has_room = !later.empty() && gather_chunk(later, log.end, request, read);
  }
  if (first == 0 || downloads.has_chunk(index, first - 1)) read_ahead(downloads, log, read.next);

  if (request.up_to != log::UpTo::last_stable) return read;
  for (const log::AbortedTransaction& aborted : index->aborted) {
    if (aborted.first_offset >= read.next) break;
    if (aborted.marker_offset >= request.from) read.aborted.push_back(aborted);
  }
  return read;
}

}  // namespace klog::tiered
