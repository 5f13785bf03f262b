#include "devcluster/unsynced.h"

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/callback.h"
#include "base/endian.h"
#include "protocol/codec.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

constexpr std::uint64_t journal_slack = 1 << 20;

std::optional<FileFacts> facts_at(int descriptor, const char* path, int flags) {
  struct statx facts{};
  if (::statx(descriptor, path, flags, STATX_TYPE | STATX_INO | STATX_SIZE | STATX_BTIME, &facts) != 0)
    return std::nullopt;
  const Duration birth = 1s * facts.stx_btime.tv_sec + 1ns * facts.stx_btime.tv_nsec;
  return FileFacts{.id = {.device = makedev(facts.stx_dev_major, facts.stx_dev_minor),
                          .inode = facts.stx_ino,
                          .birth = (facts.stx_mask & STATX_BTIME) != 0 ? birth.count() : 0},
                   .size = facts.stx_size,
                   .is_directory = S_ISDIR(facts.stx_mode)};
}

std::string journal_text(const Unsynced::Entry& entry) {
  const Bytes body = protocol::encode_own(entry).flatten().value();
  std::string text;
  append_big(text, static_cast<std::uint32_t>(body.size()));
  return text.append(body.view());
}

}  // namespace

std::optional<FileFacts> facts_of(const std::string& path) { return facts_at(AT_FDCWD, path.c_str(), 0); }
std::optional<FileFacts> facts_of(int descriptor) { return facts_at(descriptor, "", AT_EMPTY_PATH); }

void walk_files(const std::string& path, const std::function<void(const std::string&, const FileFacts&)>& visit) {
  const std::optional<FileFacts> facts = facts_of(path);
  if (!facts) return;
  visit(path, *facts);
  if (!facts->is_directory) return;
  for (const Disk::Entry& entry : PosixDisk{}.list(path).value_or(std::vector<Disk::Entry>{}))
    walk_files(fmt::format("{}/{}", path, entry.name), visit);
}

Unsynced::Unsynced(std::string folder) : folder_{std::move(folder)} {
  // A kill can cut the last entry short, and then its change was never made.
  for (Bytes rest = PosixDisk{}.read_file(folder_ + "/journal").value_or(Bytes{}); rest.size() >= 4;) {
    const std::size_t size = load_big<std::uint32_t>(rest.data());
    if (size > rest.size() - 4) break;
    const Result<Entry> entry = protocol::decode_own<Entry>(rest.slice(4, size));
    if (!entry) break;
    apply(*entry);
    rest = rest.slice(4 + size);
  }
}

const Unsynced::Content* Unsynced::content_of(const FileId& file) const {
  const auto found = contents_.find(file);
  return found == contents_.end() ? nullptr : &found->second;
}

std::vector<Unsynced::Change> Unsynced::changes() const {
  std::vector<Change> all;
  for (const auto& [directory, changes] : changes_) all.insert(all.end(), changes.begin(), changes.end());
  std::ranges::sort(all, {}, &Change::number);
  return all;
}

std::vector<Unsynced::Number> Unsynced::set_aside() const {
  std::vector<Number> numbers;
  for (const auto& [file, content] : contents_) std::ranges::copy(content.tails, std::back_inserter(numbers));
  for (const Change& change : changes()) {
    if (change.sets_aside) numbers.push_back(change.number);
  }
  return numbers;
}

std::vector<Unsynced::Number> Unsynced::record(const Entry& entry) {
  std::vector<Number> released = apply(entry);
  const bool appends = journal_ && journal_->size() < rewrite_at_;
  if (!(appends ? journal_->append(journal_text(entry)) : rewrite_journal())) {
    // A journal that missed a sync would have a power cut discard what is durable.
    journal_.reset();
    std::ignore = PosixDisk{}.remove(folder_ + "/journal");
  }
  return released;
}

std::vector<Unsynced::Number> Unsynced::apply(const Entry& entry) {
  std::vector<Number> released;
  const auto settle = [&](const FileId& directory, Number through) {
    const auto found = changes_.find(directory);
    if (found == changes_.end()) return;
    std::erase_if(found->second, [&](const Change& change) {
      if (change.number <= through && change.sets_aside) released.push_back(change.number);
      return change.number <= through;
    });
    if (found->second.empty()) changes_.erase(found);
  };
  std::visit(Overloaded{[&](const Content& content) {
                          released = std::exchange(contents_[content.file], content).tails;
                          for (const Number tail : content.tails) {
                            std::erase(released, tail);
                            last_number_ = std::max(last_number_, tail);
                          }
                        },
                        [&](const Change& change) {
                          changes_[change.target.directory].push_back(change);
                          last_number_ = std::max(last_number_, change.number);
                        },
                        [&](const Settled& settled) { settle(settled.directory, settled.through); },
                        [&](const Gone& gone) {
                          if (const auto node = contents_.extract(gone.id)) released = node.mapped().tails;
                          settle(gone.id, last_number_);
                        }},
             entry);
  return released;
}

Status Unsynced::rewrite_journal() {
  std::string text;
  for (const auto& [file, content] : contents_) text += journal_text(content);
  for (const Change& change : changes()) text += journal_text(change);
  PosixDisk disk;
  journal_ = KLOG_TRY(disk.open(folder_ + "/journal.new", Disk::Open::fresh));
  KLOG_TRY(journal_->append(text));
  rewrite_at_ = 2 * text.size() + journal_slack;
  return disk.rename(folder_ + "/journal.new", folder_ + "/journal");
}

}  // namespace klog::devcluster
