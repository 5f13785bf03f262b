#include "sim/world/file_system.h"

#include <algorithm>

#include "base/assert.h"
#include "base/strings.h"

namespace klog::sim {
namespace {

std::vector<std::string_view> names_in(std::string_view path) {
  auto names = split_list(path, '/');
  std::erase(names, ".");
  return names;
}

std::shared_ptr<Inode> walk(std::shared_ptr<Inode> inode, std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = inode->entries.find(name);
    if (found == inode->entries.end()) return nullptr;
    inode = found->second;
  }
  return inode;
}

void sync_tree(Inode& inode) {
  inode.sync();
  for (const auto& [name, child] : inode.entries) sync_tree(*child);
}

}  // namespace

void Inode::truncate(std::size_t size) {
  if (size < synced_size) {
    synced_tail.insert(0, content, size, synced_size - size);
    synced_size = size;
  }
  content.resize(size);
}

void Inode::sync() {
  synced_size = content.size();
  synced_tail.clear();
}

FileSystem::FileSystem(Random& random, Callback<> kill_process)
    : random_{random}, kill_process_{std::move(kill_process)}, root_{std::make_shared<Inode>()} {
  root_->is_directory = true;
}

void FileSystem::sync_all() {
  for (const Change& change : std::exchange(unsynced_changes_, {})) apply(change, &Inode::synced_entries);
  sync_tree(*root_);
}

std::string FileSystem::read(std::string_view path) const {
  const auto file = find(path);
  KLOG_ASSERT(file != nullptr, path);
  return file->content;
}

void FileSystem::write(std::string_view path, std::string content) {
  const std::size_t slash = path.rfind('/');
  if (slash != std::string_view::npos) make_directories(path.substr(0, slash));
  if (!exists(path)) link(place_of(path), std::make_shared<Inode>());
  const auto file = find(path);
  file->content = std::move(content);
  file->sync();
  const auto names = names_in(path);
  for (std::size_t depth = 0; depth < names.size(); ++depth) sync_directory(*walk(root_, {names.data(), depth}));
}

std::shared_ptr<Inode> FileSystem::find(std::string_view path) const { return walk(root_, names_in(path)); }

FileSystem::Place FileSystem::place_of(std::string_view path) const {
  const auto names = names_in(path);
  if (names.empty()) return {};
  auto directory = walk(root_, {names.data(), names.size() - 1});
  if (!directory || !directory->is_directory) return {};
  return {.directory = std::move(directory), .name = std::string{names.back()}};
}

std::shared_ptr<Inode> FileSystem::make_directories(std::string_view path) {
  auto directory = root_;
  for (const std::string_view name : names_in(path)) {
    auto child = walk(directory, {&name, 1});
    if (!child) {
      child = std::make_shared<Inode>();
      child->is_directory = true;
      link({.directory = directory, .name = std::string{name}}, child);
    }
    if (!child->is_directory) return nullptr;
    directory = child;
  }
  return directory;
}

void FileSystem::link(const Place& place, std::shared_ptr<Inode> inode) {
  record({{.place = place, .inode = std::move(inode)}});
}

void FileSystem::move(const Place& from, const Place& to) {
  record({{.place = from, .inode = nullptr}, {.place = to, .inode = from.directory->entries.at(from.name)}});
}

void FileSystem::record(Change change) {
  apply(change, &Inode::entries);
  unsynced_changes_.push_back(std::move(change));
}

void FileSystem::apply(const Change& change, Inode::Entries Inode::* entries) {
  for (const auto& [place, inode] : change) {
    Inode::Entries& names = (*place.directory).*entries;
    if (inode) {
      names[place.name] = inode;
    } else {
      names.erase(place.name);
    }
  }
}

// A rename between two directories is atomic, so syncing one takes along the other's changes up to that rename.
void FileSystem::sync_directory(const Inode& directory) {
  std::set<const Inode*> involved{&directory};
  const auto is_involved = [&](const Edit& edit) { return involved.contains(edit.place.directory.get()); };
  std::vector<Change> newest_first;
  for (std::size_t i = unsynced_changes_.size(); i-- > 0;) {
    Change& change = unsynced_changes_[i];
    if (std::ranges::none_of(change, is_involved)) continue;
    for (const Edit& edit : change) involved.insert(edit.place.directory.get());
    newest_first.push_back(std::exchange(change, {}));
  }
  std::erase_if(unsynced_changes_, [](const Change& change) { return change.empty(); });
  for (; !newest_first.empty(); newest_first.pop_back()) apply(newest_first.back(), &Inode::synced_entries);
}

FileSystem::Fate FileSystem::begin(Operation operation, std::string_view path) {
  if (changes_until_crash_ && (*changes_until_crash_)-- == 0) {
    changes_until_crash_.reset();
    kill_process_();
    return Fate::kills;
  }
  ++change_count_;
  if (operation == Operation::sync) ++sync_count_;
  const auto failing = failing_.find(operation);
  return failing != failing_.end() && path.contains(failing->second) ? Fate::fails : Fate::succeeds;
}

bool FileSystem::lose_unsynced(Loss loss) {
  const auto changes = std::exchange(unsynced_changes_, {});
  const std::size_t kept = survivors(changes.size(), loss);
  for (std::size_t i = 0; i < kept; ++i) apply(changes[i], &Inode::synced_entries);
  return fall_back(*root_, loss) || kept < changes.size();
}

bool FileSystem::fall_back(Inode& inode, Loss loss) {
  const std::size_t unsynced = inode.content.size() - inode.synced_size;
  const bool undo_truncation = !inode.synced_tail.empty() && survivors(1, loss) == 0;
  const std::size_t kept = undo_truncation ? 0 : survivors(unsynced, loss);
  inode.content.resize(inode.synced_size + kept);
  if (undo_truncation) inode.content += inode.synced_tail;
  inode.sync();

  bool lost = undo_truncation || kept < unsynced;
  inode.entries = inode.synced_entries;
  for (const auto& [name, child] : inode.entries) lost |= fall_back(*child, loss);
  return lost;
}

// None and all are the likeliest places for bugs, so each gets a quarter of the cases.
std::size_t FileSystem::survivors(std::size_t count, Loss loss) {
  if (count == 0 || loss == Loss::everything) return 0;
  if (random_.one_in(2)) return random_.below(count + 1);
  return random_.one_in(2) ? 0 : count;
}

}  // namespace klog::sim
