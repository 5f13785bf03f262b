#include "sim/world/process_disk.h"

#include "sim/world/process.h"
#include "sim/world/world.h"

namespace klog::sim {
namespace {

using Fate = FileSystem::Fate;
using Operation = FileSystem::Operation;

std::unexpected<Error> disk_error(std::string_view path, std::string_view what) {
  return fail(ErrorCode::kafka_storage_error, fmt::format("{}: {}", path, what));
}

std::unexpected<Error> no_such_path(std::string_view path) {
  return fail(ErrorCode::not_found, fmt::format("{}: no such file or directory", path));
}

Status begin_change(Process& process, Operation operation, std::string_view path) {
  const Fate fate = process.alive() ? process.host().files().begin(operation, path) : Fate::kills;
  if (fate == Fate::succeeds) return {};
  return disk_error(path, fate == Fate::fails ? "input/output error" : "this Runtime's process has died");
}

class SimFile final : public File {
 public:
  SimFile(Process& process, std::string path, std::shared_ptr<Inode> inode, bool writable)
      : process_{process}, path_{std::move(path)}, inode_{std::move(inode)}, writable_{writable} {
    ++process_.host().files().open_files;
  }
  ~SimFile() override { --process_.host().files().open_files; }

  std::uint64_t size() const override { return inode_->content.size(); }

  Status append(std::span<const std::string_view> parts) override {
    if (!writable_) return disk_error(path_, "opened for reading only");
    const bool was_alive = process_.alive();
    const Status status = begin_change(process_, Operation::append, path_);
    if (!was_alive) return status;
    std::string& content = inode_->content;
    const std::size_t before = content.size();
    for (const std::string_view part : parts) content += part;
    if (!status && content.size() > before) {
      content.resize(before + process_.host().world().random().below(content.size() - before));
    }
    std::optional<std::uint64_t>& room = process_.host().files().room;
    if (!status || !room) return status;
    const std::uint64_t wanted = content.size() - before, taken = std::min(wanted, *room);
    content.resize(before + taken);
    *room -= taken;
    return taken == wanted ? Status{} : fail(ErrorCode::no_space, fmt::format("{}: no space left on device", path_));
  }

  Result<std::size_t> read(std::uint64_t position, std::span<char> into) const override {
    return position < size() ? inode_->content.copy(into.data(), into.size(), position) : 0;
  }

  Status truncate(std::uint64_t size) override {
    if (!writable_) return disk_error(path_, "opened for reading only");
    KLOG_TRY(begin_change(process_, Operation::other, path_));
    inode_->truncate(size);
    return {};
  }

  Status sync() override {
    KLOG_TRY(begin_change(process_, Operation::sync, path_));
    inode_->sync();
    return {};
  }

 private:
  Process& process_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
  bool writable_;
};

class SimLock final : public DirectoryLock {
 public:
  SimLock(Process& process, std::shared_ptr<Inode> file) : process_{process}, file_{std::move(file)} {}
  ~SimLock() override {
    if (process_.alive()) process_.host().files().unlock(*file_);
  }

 private:
  Process& process_;
  std::shared_ptr<Inode> file_;
};

class SimDisk final : public Disk {
 public:
  explicit SimDisk(Process& process) : process_{process}, files_{process.host().files()} {}

  Result<std::shared_ptr<File>> open(const std::string& path, Open mode) override {
    if (files_.open_files >= files_.descriptor_limit) return disk_error(path, "too many open files");
    auto inode = files_.find(path);
    if (inode && inode->is_directory) return disk_error(path, "is a directory");
    if (!inode) {
      const auto place = files_.place_of(path);
      if (!place.directory || mode == Open::read_only || mode == Open::existing) return no_such_path(path);
      KLOG_TRY(begin_change(process_, Operation::other, path));
      inode = std::make_shared<Inode>();
      files_.link(place, inode);
    } else if (mode == Open::fresh) {
      KLOG_TRY(begin_change(process_, Operation::other, path));
      inode->truncate(0);
    }
    return std::make_shared<SimFile>(process_, path, std::move(inode), mode != Open::read_only);
  }

  Result<std::vector<Entry>> list(const std::string& directory) override {
    const auto inode = KLOG_TRY(find_directory(directory));
    std::vector<Entry> entries;
    for (const auto& [name, child] : inode->entries) {
      entries.push_back({.name = name, .is_directory = child->is_directory, .size = child->content.size()});
    }
    return entries;
  }

  Status create_directory(const std::string& path) override {
    if (!files_.exists(path)) KLOG_TRY(begin_change(process_, Operation::other, path));
    if (!files_.make_directories(path)) return disk_error(path, "not a directory");
    return {};
  }

  Status rename(const std::string& from, const std::string& to) override {
    const auto moved = files_.find(from), replaced = files_.find(to);
    const auto target = files_.place_of(to);
    if (!moved) return no_such_path(from);
    if (!target.directory) return no_such_path(to);
    if (moved == replaced) return {};
    if (replaced && (replaced->is_directory != moved->is_directory || !replaced->entries.empty())) {
      return disk_error(to, "is in the way");
    }
    KLOG_TRY(begin_change(process_, Operation::other, from));
    files_.move(files_.place_of(from), target);
    return {};
  }

  // A tree goes one name at a time, so a crash can leave part of it.
  Status remove(const std::string& path) override {
    const auto inode = files_.find(path);
    if (!inode) return {};
    while (!inode->entries.empty()) KLOG_TRY(remove(path + '/' + inode->entries.begin()->first));
    KLOG_TRY(begin_change(process_, Operation::other, path));
    if (const auto place = files_.place_of(path); place.directory) files_.link(place, nullptr);
    return {};
  }

  Status sync_directory(const std::string& path) override {
    const auto inode = KLOG_TRY(find_directory(path));
    KLOG_TRY(begin_change(process_, Operation::sync, path));
    files_.sync_directory(*inode);
    return {};
  }

  Result<std::unique_ptr<DirectoryLock>> lock(const std::string& directory) override {
    const std::string path = directory + "/.lock";
    KLOG_TRY(open(path, Open::or_create));
    KLOG_TRY(begin_change(process_, Operation::other, path));
    auto file = files_.find(path);
    if (!files_.try_lock(*file))
      return fail(ErrorCode::in_use, fmt::format("{} is locked by another process", directory));
    return std::make_unique<SimLock>(process_, std::move(file));
  }

  Result<Space> space(const std::string& path) override {
    if (!files_.exists(path)) return no_such_path(path);
    return Space{.total = std::uint64_t{1} << 40, .usable = files_.room.value_or(std::uint64_t{1} << 40)};
  }

  std::size_t descriptor_limit() const override { return files_.descriptor_limit; }

 private:
  Result<std::shared_ptr<Inode>> find_directory(const std::string& path) const {
    auto inode = files_.find(path);
    if (!inode) return no_such_path(path);
    if (!inode->is_directory) return disk_error(path, "not a directory");
    return inode;
  }

  Process& process_;
  FileSystem& files_;
};

}  // namespace

std::unique_ptr<Disk> make_disk(Process& process) { return std::make_unique<SimDisk>(process); }

}  // namespace klog::sim
