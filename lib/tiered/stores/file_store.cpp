// An object is the file ROOT/KEY, and an unfinished upload the file ROOT/KEY.TOKEN.partial. Several processes may share
// the root, so any directory under it that is empty can vanish at any moment.
#include <atomic>
#include <filesystem>

#include <unistd.h>

#include "base/strings.h"
#include "runtime/posix/file.h"
#include "runtime/posix_disk.h"
#include "tiered/stores/stores.h"

namespace klog::tiered::stores {
namespace {

constexpr std::string_view partial_suffix = ".partial";
constexpr std::size_t token_length = 16;

std::string file_of(const ObjectStore::Entry& entry) {
  return entry.upload.empty() ? entry.key : fmt::format("{}.{}{}", entry.key, entry.upload, partial_suffix);
}

ObjectStore::Entry entry_of(const std::string& file) {
  constexpr std::size_t tail = 1 + token_length + partial_suffix.size();
  if (file.size() <= tail || !file.ends_with(partial_suffix)) return {.key = file};
  const std::size_t dot = file.size() - tail;
  ObjectStore::Entry entry{.key = file.substr(0, dot), .upload = file.substr(dot + 1, token_length)};
  return file[dot] == '.' && is_key(entry.key) && is_made_of(entry.upload, "") ? entry
                                                                               : ObjectStore::Entry{.key = file};
}

// Empty if there is no slash.
std::string parent_of(const std::string& path) { return path.substr(0, path.contains('/') ? path.rfind('/') : 0); }

template <class T>
Result<T> or_unavailable(Result<T> result) {
  if (!result) result.error().code = ErrorCode::store_unavailable;
  return result;
}

class FileStore final : public ObjectStore {
 public:
  FileStore(std::string root, std::size_t page_size) : root_{std::move(root)}, page_size_{page_size} {}

  Result<std::unique_ptr<Upload>> upload(const std::string& key) override {
    KLOG_TRY(admit(key));
    KLOG_TRY(check_root());
    Entry entry{.key = key, .upload = fmt::format("{:0{}x}", random_bits(), token_length)};
    auto file = KLOG_TRY(or_unavailable(create(root_ + file_of(entry))));
    return std::make_unique<PartialFile>(*this, std::move(entry), std::move(file));
  }

  Result<Bytes> read(const std::string& key, std::optional<Range> range) override {
    KLOG_TRY(admit(key));
    const std::string path = root_ + key;
    auto opened = disk_.open(path, Disk::Open::read_only);
    if (!opened) KLOG_TRY(check_root());
    if (!opened && opened.error().code == ErrorCode::not_found) return fail(opened.error());
    const auto file = KLOG_TRY(or_unavailable(std::move(opened)));
    const std::uint64_t size = file->size();
    if (!range && size > max_whole_object) return too_large_to_read(path);
    const Range wanted = range.value_or(Range{.length = size});
    if (wanted.position > size || wanted.length > size - wanted.position) return ends_early(path, wanted);
    return or_unavailable(file->read_exactly(wanted.position, wanted.length));
  }

  Result<Page> list(const std::string& prefix, const std::string& cursor) override {
    KLOG_TRY(check_prefix(prefix));
    Page page;
    KLOG_TRY(or_unavailable(walk(prefix, cursor, page)));
    return page;
  }

  Status remove(const Entry& entry) override {
    KLOG_TRY(admit(file_of(entry)));
    return erase(file_of(entry));
  }

  void cancel() override { cancelled_ = true; }

 private:
  // Its file system may not be mounted. Objects written then would be lost, and those that it has are not gone.
  Status check_root() const {
    if (::access(root_.c_str(), F_OK) == 0) return {};
    return fail(ErrorCode::store_unavailable, fmt::format("there is no directory {}", printable(root_)),
                "create or mount it, or correct remote.storage.url");
  }

  class PartialFile final : public Upload {
   public:
    PartialFile(FileStore& store, Entry entry, std::shared_ptr<File> file)
        : store_{store}, entry_{std::move(entry)}, file_{std::move(file)} {}
    ~PartialFile() override {
      if (file_) (void)store_.erase(file_of(entry_));
    }

    Status write(std::string_view bytes) override {
      if (status_) status_ = store_.admit(entry_.key);
      if (status_) status_ = or_unavailable(file_->append(bytes));
      return status_;
    }

    Status finish() override {
      if (status_) status_ = store_.admit(entry_.key);
      if (status_) status_ = or_unavailable(store_.publish(entry_, *file_));
      if (status_) file_.reset();
      return status_;
    }

   private:
    FileStore& store_;
    Entry entry_;
    std::shared_ptr<File> file_;  // Null once finished.
    Status status_;               // A failure sticks, so that an object with a hole is never published.
  };

  Status check_running(std::string_view name) const {
    if (!cancelled_) return {};
    return fail(ErrorCode::store_unavailable,
                fmt::format("cannot use {}{}: {}", printable(root_), name, cancelled_cause));
  }

  Status admit(std::string_view key) const {
    KLOG_TRY(check_key(key));
    return check_running(key);
  }

  // Losing the race with an rmdir shows as one of several errors, so all are tried again.
  Result<std::shared_ptr<File>> create(const std::string& path) {
    for (int tries_left = 1000;; --tries_left) {
      const Status made = disk_.create_directory(parent_of(path));
      auto file = made ? disk_.open(path, Disk::Open::fresh) : fail(made.error());
      if (file || tries_left == 0) return file;
    }
  }

  // All directories on the way are synced, since whoever made one may not have got round to it.
  Status publish(const Entry& entry, File& file) {
    KLOG_TRY(file.sync());
    KLOG_TRY(disk_.rename(root_ + file_of(entry), root_ + entry.key));
    for (std::string name = entry.key; !name.empty();) {
      name = parent_of(name);
      Status synced = disk_.sync_directory(root_ + name);
      if (!synced && synced.error().code != ErrorCode::not_found) return synced;
    }
    return {};
  }

  // Disk::remove is recursive, and would take along what another process has just put into a directory.
  Status erase(const std::string& name) const {
    const std::string path = root_ + name;
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
      return or_unavailable<void>(posix::disk_failure("delete", path));
    }
    std::string directory = parent_of(name);
    while (!directory.empty() && ::rmdir((root_ + directory).c_str()) == 0) directory = parent_of(directory);
    return {};
  }

  // Depth first and by name, which is how paths compare. The cursor is the last file of the page before.
  Status walk(const std::string& directory, const std::filesystem::path& cursor, Page& page) {
    KLOG_TRY(check_running(directory));
    const auto children = disk_.list(root_ + directory);
    if (!children) return children.error().code == ErrorCode::not_found ? Status{} : fail(children.error());
    for (const Disk::Entry& child : *children) {
      const std::string name = directory + child.name;
      if (!is_key(name)) continue;
      const bool is_new = cursor < std::filesystem::path{name};
      if (child.is_directory) {
        if (is_new || cursor.native().starts_with(name + '/')) KLOG_TRY(walk(name + '/', cursor, page));
      } else if (is_new) {
        page.entries.push_back(entry_of(name));
        if (page.entries.size() == page_size_) page.next = name;
      }
      if (page.next) break;
    }
    return {};
  }

  PosixDisk disk_;
  const std::string root_;  // Ends with a slash.
  const std::size_t page_size_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

Result<std::shared_ptr<ObjectStore>> open_file_store(const config::TieringConfig& config, std::size_t page_size) {
  std::string root = config.url.substr(std::string_view{"file://"}.size());
  while (root.ends_with('/')) root.pop_back();
  if (!root.starts_with('/') || root.contains('\0')) {
    return fail(ErrorCode::invalid_config, "remote.storage.url names no directory by its absolute path",
                "write file:///ABSOLUTE/PATH, with three slashes");
  }
  return std::make_shared<FileStore>(root + '/', page_size);
}

}  // namespace klog::tiered::stores
