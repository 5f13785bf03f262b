#include "raft/journal.h"

#include "base/crc32c.h"
#include "base/endian.h"
#include "protocol/codec.h"
#include "raft/journal_scan.h"

namespace klog::raft {
namespace {

// The file's header: magic, version, node id, directory id, checksum.
constexpr std::string_view journal_magic = "klograft";
constexpr std::uint16_t journal_version = 1;
constexpr std::size_t file_header_size = 8 + 2 + 4 + 16 + 4;
// A frame's header: the body's length, how much of the file was synced before, the body's checksum, its own checksum.
constexpr std::size_t frame_header_size = 8 + 8 + 4 + 4;

struct FrameHeader {
  std::uint64_t length = 0;
  std::uint64_t synced_size = 0;
  std::uint32_t body_checksum = 0;
};

// Seeded with the position, so that a header counts only where it was written.
std::uint32_t header_checksum(std::string_view fields, std::uint64_t position) {
  return crc32c(fields, static_cast<std::uint32_t>(position));
}

bool ends_with_checksum(std::string_view header, std::uint64_t position) {
  const std::string_view fields = header.substr(0, header.size() - 4);
  return load_big<std::uint32_t>(fields.data() + fields.size()) == header_checksum(fields, position);
}

std::string file_header(const Replica& owner) {
  std::string header{journal_magic};
  append_big(header, journal_version);
  append_big(header, owner.node);
  append_big(header, owner.directory.high);
  append_big(header, owner.directory.low);
  append_big(header, header_checksum(header, 0));
  return header;
}

std::string frame_at(std::uint64_t position, std::uint64_t synced_size, std::string_view body) {
  std::string frame;
  append_big<std::uint64_t>(frame, body.size());
  append_big(frame, synced_size);
  append_big(frame, crc32c(body));
  append_big(frame, header_checksum(frame, position));
  frame += body;
  return frame;
}

// An empty frame that follows each sync. Without it, rot in the last write would pass for a torn tail.
std::string seal_at(std::uint64_t position) { return frame_at(position, position, {}); }

std::optional<FrameHeader> read_frame_header(std::string_view content, std::size_t position) {
  const std::string_view header = content.substr(position, frame_header_size);
  if (header.size() < frame_header_size || !ends_with_checksum(header, position)) return std::nullopt;
  const char* fields = header.data();
  return FrameHeader{load_big<std::uint64_t>(fields), load_big<std::uint64_t>(fields + 8),
                     load_big<std::uint32_t>(fields + 16)};
}

std::optional<Bytes> read_frame(const Bytes& content, std::size_t position) {
  const std::optional<FrameHeader> header = read_frame_header(content.view(), position);
  if (!header || header->length > content.size() - position - frame_header_size) return std::nullopt;
  Bytes body = content.slice(position + frame_header_size, header->length);
  return crc32c(body.view()) == header->body_checksum ? std::optional{std::move(body)} : std::nullopt;
}

// Whether a later frame testifies that the bytes at `position` had reached the disk.
bool was_synced(std::string_view content, std::size_t position) {
  for (std::size_t later = position + 1; later < content.size(); ++later) {
    const std::optional<FrameHeader> header = read_frame_header(content, later);
    if (header && header->synced_size > position && header->synced_size <= later) return true;
  }
  return false;
}

// False if the write cannot follow those that `sum` holds.
bool add_write(Write& sum, Write write) {
  if (write.snapshot) sum = {.snapshot = write.snapshot, .first = write.snapshot->last.index + 1};
  if (write.first < sum.first || write.first > sum.first + std::ssize(sum.entries)) return false;
  sum.entries.resize(static_cast<std::size_t>(write.first - sum.first));
  std::ranges::move(write.entries, std::back_inserter(sum.entries));
  sum.ballot = write.ballot;
  sum.commit = write.commit;
  return sum.commit >= sum.first - 1 && sum.commit < sum.first + std::ssize(sum.entries);
}

std::unexpected<Error> damage_at(std::string_view path, std::uint64_t position, std::string_view what) {
  return fail(ErrorCode::corrupt_message, fmt::format("{} is damaged at byte {}: {}", path, position, what));
}

}  // namespace

Result<JournalScan> scan_journal(std::string_view path, const Bytes& content,
                                 const std::function<void(std::uint64_t, const Write&)>& visit) {
  JournalScan scan;
  const auto damaged = [&scan](std::string what) {
    scan.damage = std::move(what);
    return std::move(scan);
  };
  const std::string_view header = content.view().substr(0, file_header_size);
  if (header.size() < file_header_size || !header.starts_with(journal_magic) || !ends_with_checksum(header, 0)) {
    return damaged("it does not start with the header of a journal");
  }
  if (const auto version = load_big<std::uint16_t>(header.data() + 8); version != journal_version) {
    return fail(ErrorCode::unsupported_version,
                fmt::format("{} has format {}, and this release reads format {}", path, version, journal_version),
                "run the release that wrote it, or a later one");
  }
  scan.owner = {load_big<NodeId>(header.data() + 10),
                {load_big<std::uint64_t>(header.data() + 14), load_big<std::uint64_t>(header.data() + 22)}};

  scan.good_size = file_header_size;
  while (const std::optional<Bytes> body = read_frame(content, scan.good_size)) {
    if (!body->empty()) {
      Result<Write> write = protocol::decode_own<Write>(*body);
      if (!write) return damaged(write.error().cause);
      if (visit) visit(scan.good_size, *write);
      if (!add_write(scan.stored, *std::move(write))) return damaged("a write does not follow the one before");
    }
    scan.good_size += frame_header_size + body->size();
  }
  // The first frame was synced before the file got its name.
  if (scan.good_size == file_header_size || was_synced(content.view(), scan.good_size))
    return damaged("a synced write fails its checksum");
  return scan;
}

Journal::Journal(Disk& disk, const std::string& data_directory)
    : disk_{disk}, directory_{data_directory + "/metadata"}, path_{directory_ + "/journal"} {}

Result<Journal::Opened> Journal::open(Disk& disk, const std::string& data_directory, NodeId node, Random& random) {
  Opened opened{.journal = std::shared_ptr<Journal>{new Journal{disk, data_directory}}};
  Journal& journal = *opened.journal;
  const Result<Bytes> content = disk.read_file(journal.path_);
  if (!content) {
    if (content.error().code != ErrorCode::not_found) return fail(content.error());
    journal.owner_ = {node, Uuid::random(random)};
    return opened;
  }
  KLOG_TRY(journal.replay(*content, opened));
  if (const NodeId owner = journal.owner_.node; owner != node) {
    return fail(ErrorCode::invalid_config,
                fmt::format("{} is the data directory of node {}, and this is node {}", data_directory, owner, node),
                fmt::format("set node.id={}, or give this node other log.dirs", owner));
  }
  return opened;
}

Result<std::string> Journal::set_aside(Disk& disk, const std::string& data_directory, Random& random) {
  const Journal journal{disk, data_directory};
  std::string path = fmt::format("{}.{}.damaged", journal.path_, Uuid::random(random));
  KLOG_TRY(disk.rename(journal.path_, path));
  return path;
}

Status Journal::replay(const Bytes& content, Opened& opened) {
  JournalScan scan = KLOG_TRY(scan_journal(path_, content));
  if (scan.damage) return damage_at(path_, scan.good_size, *scan.damage);
  owner_ = scan.owner;
  size_ = scan.good_size;
  opened.stored = std::move(scan.stored);
  opened.torn_bytes = content.size() - size_;
  return {};
}

Status Journal::write(const Write& write) {
  if (size_ == 0) KLOG_TRY(make_directories());
  if (size_ == 0 || write.snapshot || (damaged_ && write.first == Index{1})) return rewrite(write);
  if (!file_) KLOG_TRY(resume());
  return append(write);
}

Status Journal::scrub() {
  Status verdict = size_ == 0 ? Status{} : reread();
  damaged_ |= !verdict;
  return verdict;
}

Status Journal::reread() const {
  const Bytes content = KLOG_TRY(disk_.read_file(path_));
  const JournalScan scan = KLOG_TRY(scan_journal(path_, content));
  if (!scan.damage && scan.good_size >= size_) return {};
  return damage_at(path_, scan.good_size, scan.damage.value_or("what was written from there on is gone"));
}

// The data directory may be as new as ours, and a vote is only as durable as the whole path to it.
Status Journal::make_directories() {
  KLOG_TRY(disk_.create_directory(directory_));
  std::string parent = directory_.substr(0, directory_.rfind('/'));
  KLOG_TRY(disk_.sync_directory(parent));
  while (parent != "/" && parent != ".") {
    parent = parent_directory(parent);
    // One that we cannot even open is not one that we made.
    if (!disk_.sync_directory(parent)) break;
  }
  return {};
}

// The last process may have died between a write or a rename and its sync.
Status Journal::resume() {
  file_ = KLOG_TRY(disk_.open(path_, Disk::Open::existing));
  if (file_->size() > size_) KLOG_TRY(file_->truncate(size_));
  KLOG_TRY(file_->sync());
  synced_size_ = size_;
  return disk_.sync_directory(directory_);
}

Status Journal::rewrite(const Write& write) {
  const Bytes body = KLOG_TRY(protocol::encode_own(write).flatten());
  std::string content = file_header(owner_) + frame_at(file_header_size, 0, body.view());
  content += seal_at(content.size());
  KLOG_TRY(disk_.replace_file(path_, content));
  file_ = KLOG_TRY(disk_.open(path_, Disk::Open::existing));
  size_ = synced_size_ = content.size();
  damaged_ = false;
  return {};
}

Status Journal::append(const Write& write) {
  const Bytes body = KLOG_TRY(protocol::encode_own(write).flatten());
  if (file_->size() > size_) KLOG_TRY(file_->truncate(size_));  // What did not fit the last time.
  KLOG_TRY(file_->append(frame_at(size_, synced_size_, body.view())));
  KLOG_TRY(file_->sync());
  size_ = synced_size_ = file_->size();
  const Status sealed = file_->append(seal_at(synced_size_));
  if (!sealed) return sealed.error().code == ErrorCode::no_space ? Status{} : sealed;
  size_ = file_->size();
  return {};
}

}  // namespace klog::raft
