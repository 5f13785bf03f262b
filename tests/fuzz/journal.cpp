// Recovery of the Raft journal and its snapshot. The input is a byte of options, and the file.
#include "raft/journal.h"

#include "base/crc32c.h"
#include "base/endian.h"
#include "fuzz/sample.h"
#include "fuzz/target.h"
#include "sim/world/world.h"

namespace klog::fuzz {
namespace {

struct JournalOnDisk {
  static constexpr std::string_view path = "data/metadata/journal";

  Result<raft::Journal::Opened> open() {
    return raft::Journal::open(host.runtime().disk, "data", NodeId{1}, world.random());
  }

  sim::World world;
  sim::Host& host = world.host("one");
};

// Makes the checksums of all frames right, by the layout in docs/storage-format.md.
void renew_checksums(std::string& file) {
  constexpr std::size_t first_frame = 34, body_checksum_at = 16, own_checksum_at = 20, body_at = 24;
  for (std::size_t position = first_frame; position + body_at <= file.size();) {
    char* frame = file.data() + position;
    const std::string_view body = std::string_view{file}.substr(position + body_at, load_big<std::uint64_t>(frame));
    store_big(frame + body_checksum_at, crc32c(body));
    store_big(frame + own_checksum_at, crc32c({frame, own_checksum_at}, static_cast<std::uint32_t>(position)));
    position += body_at + body.size();
  }
}

void run_journal(std::string_view input) {
  const bool keeps_checksums = take_byte(input) % 2 == 1;
  std::string file{input};
  if (!keeps_checksums) renew_checksums(file);
  JournalOnDisk disk;
  disk.host.files().write(JournalOnDisk::path, std::move(file));
  auto opened = disk.open();
  if (!accepted(opened)) return;

  // Whatever was recovered takes one more entry, and is then all there again.
  raft::Write& stored = opened->stored;
  const raft::Index end = stored.first + std::ssize(stored.entries);
  KLOG_ASSERT(stored.commit < end, stored.commit, end);
  stored.entries.push_back(sample<raft::Entry>());
  must(opened->journal->write(
      {.ballot = stored.ballot, .commit = stored.commit, .first = end, .entries = {stored.entries.back()}}));
  const raft::Journal::Opened again = must(disk.open());
  KLOG_ASSERT(again.torn_bytes == 0, again.torn_bytes);
  KLOG_ASSERT(again.stored.first == stored.first, again.stored.first, stored.first);
  KLOG_ASSERT(again.stored.entries == stored.entries);
}

Seeds journal_seeds() {
  using raft::Index;
  const auto ballot = sample<raft::Ballot>();
  const auto entry = sample<raft::Entry>();
  auto snapshot = sample<raft::Snapshot>();
  snapshot.last.index = Index{2};
  const raft::Write writes[] = {
      {.ballot = ballot, .entries = {entry, entry}},
      {.ballot = ballot, .commit = Index{1}, .first = Index{2}, .entries = {entry}},
      {.ballot = ballot, .commit = Index{2}, .snapshot = snapshot, .first = Index{3}, .entries = {entry}},
      {.ballot = ballot, .commit = Index{3}, .first = Index{4}, .entries = {entry}}};

  JournalOnDisk disk;
  const raft::Journal::Opened opened = must(disk.open());
  Seeds seeds;
  for (const raft::Write& write : writes) {
    must(opened.journal->write(write));
    seeds.push_back(byte_of(0) + disk.host.files().read(JournalOnDisk::path));
  }
  return seeds;
}

}  // namespace

const Target journal{"journal", run_journal, journal_seeds};

}  // namespace klog::fuzz
