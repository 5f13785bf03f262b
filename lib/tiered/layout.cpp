#include "tiered/layout.h"

#include <algorithm>

#include "base/strings.h"
#include "log/state_files.h"
#include "protocol/codec.h"

namespace klog::tiered {
namespace {

std::string object_name(const SegmentName& name, std::string_view suffix) {
  return fmt::format("{}{:020}-{}{}", prefix_of(name.cluster, name.key), name.base, name.revision, suffix);
}

bool chunks_fill(const std::vector<Chunk>& chunks, const metadata::RemoteSegment& segment) {
  Offset end = segment.base;
  std::uint64_t size = 0;
  for (const Chunk& chunk : chunks) {
    if (chunk.end <= end || chunk.position != size || chunk.size == 0) return false;
    end = chunk.end;
    size += chunk.size;
  }
  return end == segment.end && size == segment.size;
}

}  // namespace

std::string prefix_of(Uuid cluster) { return fmt::format("v1/{}/", cluster); }

std::string prefix_of(Uuid cluster, metadata::PartitionKey key) {
  return fmt::format("{}{}/{}/", prefix_of(cluster), key.topic, key.partition);
}

std::string SegmentName::batches() const { return object_name(*this, ".log"); }
std::string SegmentName::index() const { return object_name(*this, ".meta"); }

std::optional<SegmentName> SegmentName::parse(std::string_view object) {
  const auto parts = split_list(object, '/');
  if (parts.size() != 5) return std::nullopt;
  const auto numbers = split_list(parts[4].substr(0, parts[4].find('.')), '-');
  if (numbers.size() != 2) return std::nullopt;
  const SegmentName name{
      .cluster = Uuid::parse(parts[1]).value_or(Uuid{}),
      .key = {Uuid::parse(parts[2]).value_or(Uuid{}), PartitionId{parse_integer<std::int32_t>(parts[3]).value_or(0)}},
      .revision = metadata::Revision{parse_integer<std::int64_t>(numbers[1]).value_or(0)},
      .base = Offset{parse_integer<std::int64_t>(numbers[0]).value_or(0)}};
  return object == name.batches() || object == name.index() ? std::optional{name} : std::nullopt;
}

Result<RemoteIndex> RemoteIndex::decode(const Bytes& bytes, const SegmentName& name,
                                        const metadata::RemoteSegment& segment) {
  const Bytes state = KLOG_TRY(log::unwrap_state(bytes, name.index()));
  Result<RemoteIndex> index = protocol::decode_own<RemoteIndex>(state);
  if (index && index->name == name && chunks_fill(index->chunks, segment)) return index;
  return fail(ErrorCode::corrupt_message, fmt::format("{} is not the index that was uploaded", name.index()));
}

std::string RemoteIndex::encode() const { return log::wrap_state(protocol::encode_own(*this)); }

std::size_t RemoteIndex::chunk_at(Offset offset) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(chunks, offset, {}, &Chunk::end) - chunks.begin());
}

}  // namespace klog::tiered
