// The small files beside the segments, on disk and in the store. The input is a byte for the kind, and what follows the
// file's checksum.
#include "log/state_files.h"

#include "base/crc32c.h"
#include "base/endian.h"
#include "fuzz/sample.h"
#include "fuzz/target.h"
#include "log/names.h"
#include "protocol/codec.h"
#include "sim/world/world.h"
#include "tiered/layout.h"

namespace klog::fuzz {
namespace {

constexpr std::size_t state_prefix_size = 8;  // The magic and the checksum.

template <class State>
Result<State> read_with_checksum(const Bytes& content) {
  std::string file = "klog";
  append_big(file, crc32c(content.view()));
  sim::World world;
  sim::Host& host = world.host("one");
  host.files().write("state", file.append(content.view()));
  return log::read_state<State>(host.runtime().disk, "state");
}

template <class State>
Bytes without_checksum(const State& state) {
  return Bytes{log::encode_state(state).substr(state_prefix_size)};
}

template <class State>
void check_state(std::string_view input) {
  check_round_trip(input, read_with_checksum<State>, without_checksum<State>);
}

void check_remote_index(std::string_view input) {
  const Bytes content = Bytes::copy_of(input);
  const auto claimed = protocol::decode_own<tiered::RemoteIndex>(content);
  if (!claimed || claimed->chunks.empty()) return;
  const metadata::RemoteSegment segment{.end = claimed->chunks.back().end,
                                        .size = claimed->chunks.back().position + claimed->chunks.back().size};
  const auto index = tiered::RemoteIndex::decode(Bytes{log::wrap_state(Payload{content})}, claimed->name, segment);
  if (index) KLOG_ASSERT(index->chunk_at(segment.end - 1) == index->chunks.size() - 1, segment.end);
}

void check_file_name(std::string_view name) {
  tiered::SegmentName::parse(name);
  log::parse_staged_file_name(name);
  if (const auto partition = log::parse_directory_name(name)) KLOG_ASSERT(log::is_safe(*partition), name);
  if (const auto file = log::parse_segment_file_name(name)) {
    KLOG_ASSERT(name.starts_with(log::segment_file_name(file->base, ".")), name);
  }
}

void run_state_file(std::string_view input) {
  constexpr void (*checks[])(std::string_view) = {check_state<log::Identity>, check_state<log::Checkpoint>,
                                                  check_state<log::HighWatermarks>, check_file_name,
                                                  check_remote_index};
  const auto check = checks[take_byte(input) % std::size(checks)];
  check(input);
}

Seeds state_file_seeds() {
  return {byte_of(0).append(without_checksum(sample<log::Identity>()).view()),
          byte_of(1).append(without_checksum(sample<log::Checkpoint>()).view()),
          byte_of(2).append(without_checksum(sample<log::HighWatermarks>()).view()),
          byte_of(3) + log::segment_file_name(Offset{42}, log::log_suffix) + log::staged_suffix(3),
          byte_of(3) + log::segment_file_name(Offset{42}, ".timeindex"),
          byte_of(3) + "orders-12",
          byte_of(3) + sample<tiered::SegmentName>().batches(),
          byte_of(4).append(protocol::encode_own(sample<tiered::RemoteIndex>()).flatten()->view())};
}

}  // namespace

const Target state_files{"state_files", run_state_file, state_file_seeds};

}  // namespace klog::fuzz
