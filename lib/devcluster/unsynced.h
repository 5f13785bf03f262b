// What a broker has written and not synced: the account that lets a power cut take it back. It is kept in a folder:
//
//   journal   the account's entries, each written before the change that it tells of
//   NUMBER    a file or directory whose deletion is not synced, or bytes whose truncation is not
//
// None of it is synced. It stands for the page cache, so it need only outlive the broker's process.
#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "devcluster/system.h"
#include "runtime/disk.h"

namespace klog::devcluster {

// A file or directory under whatever name. The time of its birth tells it from a later one with the same inode.
struct FileId {
  std::uint64_t device = 0, inode = 0;
  std::int64_t birth = 0;

  auto operator<=>(const FileId&) const = default;
  static void fields(auto& self, auto& visit) {
    visit("device", self.device);
    visit("inode", self.inode);
    visit("birth", self.birth);
  }
};

struct FileFacts {
  FileId id;
  std::uint64_t size = 0;
  bool is_directory = false;
};
// Nothing if there is no such file.
std::optional<FileFacts> facts_of(const std::string& path);
std::optional<FileFacts> facts_of(int descriptor);
// Visits `path` and all under it.
void walk_files(const std::string& path, const std::function<void(const std::string&, const FileFacts&)>& visit);

class Unsynced {
 public:
  // Orders changes, and names what each has set aside.
  using Number = std::uint64_t;

  // A power cut leaves the first `kept` bytes of the file, followed by the `tails` that were set aside.
  struct Content {
    FileId file;
    std::uint64_t kept = 0;
    std::vector<Number> tails;

    static void fields(auto& self, auto& visit) {
      visit("file", self.file);
      visit("kept", self.kept);
      visit("tails", self.tails);
    }
  };

  struct Name {
    FileId directory;
    std::string name;

    static void fields(auto& self, auto& visit) {
      visit("directory", self.directory);
      visit("name", self.name);
    }
  };

  // A name was created, deleted, or renamed to.
  struct Change {
    Number number = 0;
    Name target;
    bool creates = false;
    bool sets_aside = false;  // What had the name before.
    std::optional<Name> renamed_from;
    FileId renamed;

    static void fields(auto& self, auto& visit) {
      visit("number", self.number);
      visit("target", self.target);
      visit("creates", self.creates);
      visit("sets_aside", self.sets_aside);
      visit("renamed_from", self.renamed_from);
      visit("renamed", self.renamed);
    }
  };

  // The directory's changes up to this number are durable.
  struct Settled {
    FileId directory;
    Number through = 0;

    static void fields(auto& self, auto& visit) {
      visit("directory", self.directory);
      visit("through", self.through);
    }
  };

  // No power cut can bring this file or directory back.
  struct Gone {
    FileId id;

    static void fields(auto& self, auto& visit) { visit("id", self.id); }
  };

  using Entry = std::variant<Content, Change, Settled, Gone>;

  // Reads the journal in `folder`, if there is one.
  explicit Unsynced(std::string folder);

  const std::string& folder() const { return folder_; }
  std::string path_of(Number number) const { return fmt::format("{}/{}", folder_, number); }
  Number last_number() const { return last_number_; }
  Number take_number() { return ++last_number_; }

  // Null for a file that the broker has never had open for writing.
  const Content* content_of(const FileId& file) const;
  bool knows(const FileId& id) const { return contents_.contains(id) || changes_.contains(id); }
  // Oldest first.
  std::vector<Change> changes() const;
  std::vector<Number> set_aside() const;

  // Gives what was set aside and is no longer needed. While the journal cannot be written, as on a full disk, there is
  // none, and a power cut discards nothing.
  std::vector<Number> record(const Entry& entry);

 private:
  std::vector<Number> apply(const Entry& entry);
  Status rewrite_journal();

  std::string folder_;
  std::map<FileId, Content> contents_;
  std::map<FileId, std::vector<Change>> changes_;  // By the directory of their target.
  Number last_number_ = 0;
  std::shared_ptr<File> journal_;
  std::uint64_t rewrite_at_ = 0;
};

}  // namespace klog::devcluster
