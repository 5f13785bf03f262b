#include "devcluster/journaled_disk.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "runtime/posix/file.h"

namespace klog::devcluster {
namespace {

std::string parent_of(const std::string& path) {
  const std::string parent = std::filesystem::path{path}.parent_path();
  return parent.empty() ? "." : parent;
}

// Where the directory is missing, the change will fail, and a power cut finds nothing to undo.
Unsynced::Name name_at(const std::string& path) {
  return {.directory = facts_of(parent_of(path)).value_or(FileFacts{}).id,
          .name = std::filesystem::path{path}.filename()};
}

}  // namespace

// An OpenFile itself, since only those go out by sendfile.
class JournaledDisk::JournaledFile final : public posix::OpenFile {
 public:
  JournaledFile(JournaledDisk& disk, OpenFile&& opened) : OpenFile{std::move(opened)}, disk_{disk} {}

  FileFacts facts() const { return facts_of(descriptor()).value_or(FileFacts{}); }

  Status truncate(std::uint64_t size) override {
    const std::lock_guard held{disk_.mutex_};
    disk_.note_truncation(*this, facts().id, size);
    return OpenFile::truncate(size);
  }

  Status sync() override {
    std::unique_lock held{disk_.mutex_};
    const FileFacts before = facts();
    const auto progress = disk_.syncing_.insert(disk_.syncing_.end(), {.file = before.id, .kept = before.size});
    held.unlock();
    const Status synced = OpenFile::sync();
    held.lock();
    const std::uint64_t kept = progress->kept;
    disk_.syncing_.erase(progress);
    const Unsynced::Content* content = disk_.unsynced_.content_of(before.id);
    if (!synced || content == nullptr || (kept <= content->kept && content->tails.empty())) return synced;
    Numbers tails = disk_.unsynced_.record(Unsynced::Content{.file = before.id, .kept = std::max(kept, content->kept)});
    held.unlock();
    disk_.discard(std::move(tails));
    return {};
  }

 private:
  JournaledDisk& disk_;
};

JournaledDisk::JournaledDisk(std::string folder, Callback<> on_deletion)
    : on_deletion_{std::move(on_deletion)}, unsynced_{std::move(folder)} {
  std::ignore = plain_.create_directory(unsynced_.folder());  // Without it, all counts as synced.
  const Numbers numbers = unsynced_.set_aside();
  const std::set<Unsynced::Number> needed{numbers.begin(), numbers.end()};
  for (const Entry& entry : plain_.list(unsynced_.folder()).value_or(std::vector<Entry>{})) {
    const auto number = parse_integer<Unsynced::Number>(entry.name);
    if (number && !needed.contains(*number)) discard({*number});  // The last process died before it could.
  }
  if (!needed.empty()) ask_for_write_back();
}

Result<std::shared_ptr<File>> JournaledDisk::open(const std::string& path, Open mode) {
  const auto open_as = [&](Open how) -> Result<std::shared_ptr<JournaledFile>> {
    const std::shared_ptr<posix::OpenFile> opened = KLOG_TRY(posix::OpenFile::open(path, how));
    return std::make_shared<JournaledFile>(*this, std::move(*opened));
  };
  if (mode == Open::read_only) return open_as(mode);

  std::unique_lock held{mutex_};
  const bool creates = mode != Open::existing && !path_exists(path);
  if (creates) note({.target = name_at(path), .creates = true});
  std::shared_ptr<JournaledFile> file = KLOG_TRY(open_as(creates ? mode : Open::existing));
  const FileFacts facts = file->facts();
  if (creates || unsynced_.content_of(facts.id) == nullptr)
    unsynced_.record(Unsynced::Content{.file = facts.id, .kept = facts.size});
  held.unlock();
  if (mode == Open::fresh && facts.size > 0) KLOG_TRY(file->truncate(0));
  return file;
}

Status JournaledDisk::create_directory(const std::string& path) {
  if (path_exists(path)) return plain_.create_directory(path);
  if (const std::string parent = parent_of(path); !path_exists(parent)) KLOG_TRY(create_directory(parent));
  const std::lock_guard held{mutex_};
  if (!path_exists(path)) note({.target = name_at(path), .creates = true});
  return plain_.create_directory(path);
}

Status JournaledDisk::rename(const std::string& from, const std::string& to) {
  const std::lock_guard held{mutex_};
  const std::optional<FileFacts> renamed = facts_of(from);
  if (!renamed) return plain_.rename(from, to);
  Unsynced::Change change{
      .number = unsynced_.take_number(), .target = name_at(to), .renamed_from = name_at(from), .renamed = renamed->id};
  const std::string aside = unsynced_.path_of(change.number);
  change.sets_aside = ::link(to.c_str(), aside.c_str()) == 0;
  if (!change.sets_aside && path_exists(to)) {
    // What it replaces cannot be kept, so this and all before it must stand.
    unsynced_.record(Unsynced::Settled{change.target.directory, change.number});
    return plain_.rename(from, to);
  }
  note(std::move(change));
  const Status done = plain_.rename(from, to);
  if (!done) ::unlink(aside.c_str());
  return done;
}

Status JournaledDisk::remove(const std::string& path) {
  {
    const std::lock_guard held{mutex_};
    if (!path_exists(path)) return {};
    const Unsynced::Name target = name_at(path);
    note({.target = target, .sets_aside = true});
    if (plain_.rename(path, unsynced_.path_of(unsynced_.last_number()))) return {};
    // It cannot be kept, so this and all before it must stand.
    unsynced_.record(Unsynced::Settled{target.directory, unsynced_.last_number()});
  }
  return plain_.remove(path);
}

Status JournaledDisk::sync_directory(const std::string& path) {
  std::unique_lock held{mutex_};
  const Unsynced::Settled settled{facts_of(path).value_or(FileFacts{}).id, unsynced_.last_number()};
  held.unlock();
  KLOG_TRY(plain_.sync_directory(path));
  held.lock();
  Numbers released = unsynced_.knows(settled.directory) ? unsynced_.record(settled) : Numbers{};
  held.unlock();
  discard(std::move(released));
  return {};
}

void JournaledDisk::write_back() {
  Numbers released;
  {
    const std::lock_guard held{mutex_};
    const Unsynced::Number through = std::exchange(write_back_through_, std::nullopt).value_or(0);
    for (const Unsynced::Change& change : unsynced_.changes()) {
      if (!change.sets_aside) continue;
      if (change.number > through) {
        ask_for_write_back();
        break;
      }
      std::ranges::copy(unsynced_.record(Unsynced::Settled{change.target.directory, change.number}),
                        std::back_inserter(released));
    }
  }
  discard(std::move(released));
}

void JournaledDisk::note(Unsynced::Change change) {
  if (change.number == 0) change.number = unsynced_.take_number();
  unsynced_.record(change);
  if (change.sets_aside) ask_for_write_back();
}

void JournaledDisk::ask_for_write_back() {
  if (write_back_through_) return;
  write_back_through_ = unsynced_.last_number();
  on_deletion_();
}

void JournaledDisk::note_truncation(const File& file, const FileId& id, std::uint64_t size) {
  for (Unsynced::Content& progress : syncing_) {
    if (progress.file == id) progress.kept = std::min(progress.kept, size);
  }
  const Unsynced::Content* before = unsynced_.content_of(id);
  if (before == nullptr || before->kept <= size) return;
  Unsynced::Content after{.file = id, .kept = size, .tails = before->tails};
  after.tails.insert(after.tails.begin(), unsynced_.take_number());
  const std::string aside = unsynced_.path_of(after.tails.front());
  const auto tail = plain_.open(aside, Open::fresh);
  if (!tail || !copy_bytes(file, size, std::min(before->kept, file.size()), **tail)) {
    after.tails.clear();  // Then the truncation stands.
    std::ignore = plain_.remove(aside);
  }
  for (const Unsynced::Number number : unsynced_.record(after)) std::ignore = plain_.remove(unsynced_.path_of(number));
}

void JournaledDisk::discard(Numbers numbers) {
  while (!numbers.empty()) {
    const std::string path = unsynced_.path_of(numbers.back());
    numbers.pop_back();
    walk_files(path, [&](const std::string&, const FileFacts& facts) {
      const std::lock_guard held{mutex_};
      if (unsynced_.knows(facts.id))
        std::ranges::copy(unsynced_.record(Unsynced::Gone{facts.id}), std::back_inserter(numbers));
    });
    std::ignore = plain_.remove(path);  // Else the next start does.
  }
}

}  // namespace klog::devcluster
