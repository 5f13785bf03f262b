// A JournaledDisk and roll_back(), on real files.
#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/random.h"
#include "devcluster/journaled_disk.h"
#include "devcluster/roll_back.h"
#include "runtime/posix/file.h"
#include "support/test.h"

namespace klog::devcluster {
namespace {

// Each file's content by its path. A directory's path ends in '/'.
using Tree = std::map<std::string, std::string>;

struct Machine {
  Machine() {
    REQUIRE(::mkdtemp(root.data()) != nullptr);
    must(plain.create_directory(data()));
    start();
  }
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() { std::ignore = plain.remove(root); }

  std::string data() const { return root + "/data"; }
  std::string folder() const { return root + "/unsynced"; }
  void start() {
    disk.emplace(folder(), [] {});
  }

  Tree tree() {
    Tree found;
    walk_files(data(), [&](const std::string& path, const FileFacts& facts) {
      const std::string name = path.substr(data().size());
      found[facts.is_directory ? name + "/" : name] = facts.is_directory ? "" : must(plain.read_file(path)).view();
    });
    return found;
  }

  Tree cut_power() {
    disk.reset();
    must(roll_back(data(), folder()));
    start();
    return tree();
  }

  std::string root = std::filesystem::temp_directory_path() / "klog-power-XXXXXX";
  PosixDisk plain;
  std::optional<JournaledDisk> disk;
};

// A file or directory as it is, and as it was when last synced.
struct ModelNode {
  struct State {
    std::string content;
    std::map<std::string, std::shared_ptr<ModelNode>> entries;
  };
  bool is_directory = false;
  State now, synced;

  void describe(State ModelNode::* state, const std::string& path, Tree& tree) const {
    tree[is_directory ? path + "/" : path] = (this->*state).content;
    for (const auto& [name, node] : (this->*state).entries)
      node->describe(state, fmt::format("{}/{}", path, name), tree);
  }
  Tree describe(State ModelNode::* state) const {
    Tree tree;
    describe(state, "", tree);
    return tree;
  }
};

void take_random_step(Machine& machine, ModelNode& root, Random& random) {
  const auto pick = [&](std::string_view kind) { return fmt::format("{}{}", kind, random.between(0, 2)); };
  ModelNode* directory = &root;
  std::string path = machine.data();
  for (std::string name = pick("d"); directory->now.entries.contains(name) && !random.one_in(3); name = pick("d")) {
    directory = directory->now.entries[name].get();
    path += "/" + name;
  }
  Disk& disk = *machine.disk;
  if (random.one_in(5)) {
    directory->synced = directory->now;
    return must(disk.sync_directory(path));
  }

  auto& entries = directory->now.entries;
  const bool is_directory = random.one_in(4);
  const std::string name = pick(is_directory ? "d" : "f"), other = pick(is_directory ? "d" : "f");
  const std::string target = fmt::format("{}/{}", path, name);
  if (entries.contains(name) && random.one_in(8)) {
    entries.erase(name);
    return must(disk.remove(target));
  }
  if (entries.contains(name) && name != other && !(is_directory && entries.contains(other)) && random.one_in(4)) {
    entries[other] = entries.extract(name).mapped();
    return must(disk.rename(target, fmt::format("{}/{}", path, other)));
  }
  if (!entries.contains(name)) entries[name] = std::make_shared<ModelNode>(ModelNode{.is_directory = is_directory});
  if (is_directory) return must(disk.create_directory(target));

  ModelNode& node = *entries[name];
  const bool fresh = random.one_in(6);
  const auto file = must(disk.open(target, fresh ? Disk::Open::fresh : Disk::Open::or_create));
  if (fresh) node.now.content.clear();
  if (random.one_in(4)) {
    node.now.content.resize(static_cast<std::size_t>(random.between(0, std::ssize(node.now.content))));
    must(file->truncate(node.now.content.size()));
  }
  const std::string more = fmt::format("{},", random.between(0, 999));
  node.now.content += more;
  must(file->append(more));
  if (!random.one_in(3)) return;
  node.synced = node.now;
  must(file->sync());
}

}  // namespace

TEST_CASE("a power cut leaves just what was synced, also of earlier processes") {
  const auto seed = GENERATE(range(1U, 31U));
  CAPTURE(seed);
  Random random{seed};
  Machine machine;
  ModelNode root{.is_directory = true};
  for (int step = 0; step < 200; ++step) {
    take_random_step(machine, root, random);
    if (random.one_in(40)) machine.start();
  }
  REQUIRE(machine.tree() == root.describe(&ModelNode::now));
  CHECK(machine.cut_power() == root.describe(&ModelNode::synced));
}

TEST_CASE("whenever the kill strikes, a power cut keeps all that was synced and no more") {
  const auto seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  Machine machine;
  const std::string log = machine.data() + "/log", note = machine.data() + "/note";
  must(machine.disk->replace_file(log, ""));
  must(machine.disk->replace_file(note, "0"));
  void* page = ::mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  auto& rounds = *new (page) std::atomic<int>{};

  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  while (child == 0) {
    const auto file = machine.disk->open(log, Disk::Open::existing).value();
    const bool done = file->append("x") && file->sync() && file->append("never synced") &&
                      machine.disk->replace_file(note, std::to_string(rounds + 1)) &&
                      file->truncate(static_cast<std::uint64_t>(rounds) + 1);
    if (!done) ::_exit(1);
    ++rounds;
  }
  must(poll_until(60s, [&] { return rounds > 0; }));
  std::this_thread::sleep_for(Random{seed}.between(0, 3000) * 1us);
  ::kill(child, SIGKILL);
  int status = 0;
  ::waitpid(child, &status, 0);
  const int whole = rounds;
  ::munmap(page, sizeof(std::atomic<int>));
  REQUIRE(WIFSIGNALED(status));

  Tree tree = machine.cut_power();
  CAPTURE(whole, tree);
  CHECK(tree.size() == 3);
  CHECK((tree["/note"] == std::to_string(whole) || tree["/note"] == std::to_string(whole + 1)));
  CHECK((std::ssize(tree["/log"]) == whole || std::ssize(tree["/log"]) == whole + 1));
  CHECK(tree["/log"].find_first_not_of('x') == std::string::npos);
}

TEST_CASE("a deletion that is never synced frees its space at the write-back, and then stands") {
  Machine machine;
  must(machine.disk->replace_file(machine.data() + "/old", "bytes"));
  must(machine.disk->remove(machine.data() + "/old"));
  must(machine.disk->open(machine.data() + "/later", Disk::Open::fresh));
  CHECK(must(machine.plain.list(machine.folder())).size() == 2);
  machine.disk->write_back();
  machine.disk->write_back();
  CHECK(must(machine.plain.list(machine.folder())).size() == 1);
  CHECK(machine.cut_power() == Tree{{"/", ""}});
}

TEST_CASE("a journaled file is one that sendfile can take") {
  Machine machine;
  const auto file = must(machine.disk->open(machine.data() + "/log", Disk::Open::fresh));
  CHECK(dynamic_cast<const posix::OpenFile*>(file.get()) != nullptr);
}

}  // namespace klog::devcluster
