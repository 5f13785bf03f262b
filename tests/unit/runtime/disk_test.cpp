#include <csignal>
#include <set>

#include <sys/resource.h>

#include "unit/runtime/stage.h"

namespace klog {

TEST_CASE("a file is appended to, read, truncated and appended to again") {
  Stage stage{real_or_simulated()};
  const auto file = must(stage.runtime().disk.open(stage.path("log"), Disk::Open::or_create));
  std::vector<std::string_view> parts(300, "ab");
  parts[0] = parts[299] = "";
  must(file->append(parts));
  CHECK(file->size() == 596);
  must(file->truncate(3));
  must(file->append("-end"));
  must(file->sync());
  CHECK(must(file->read_exactly(1, 6)).view() == "ba-end");

  std::array<char, 10> buffer{};
  CHECK(must(file->read(5, buffer)) == 2);
  CHECK(must(file->read(50, buffer)) == 0);
  CHECK(code_of(file->read_exactly(5, 3)) == ErrorCode::kafka_storage_error);
}

TEST_CASE("a write that the kernel cuts short is not taken for a whole one") {
  Stage stage{true};
  const auto file = must(stage.runtime().disk.open(stage.path("log"), Disk::Open::fresh));
  rlimit usual{};
  REQUIRE(::getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit tight{.rlim_cur = 4, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(::setrlimit(RLIMIT_FSIZE, &tight) == 0);
  const Status written = file->append("abcdef");
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::ignore = std::signal(SIGXFSZ, handler);

  CHECK_FALSE(written);
  CHECK(file->size() == 4);
}

TEST_CASE("each way of opening a file keeps its word") {
  Stage stage{real_or_simulated()};
  Disk& disk = stage.runtime().disk;
  const std::string path = stage.path("file");
  CHECK(code_of(disk.open(path, Disk::Open::existing)) == ErrorCode::not_found);
  CHECK_THAT(disk.open(path, Disk::Open::read_only).error().cause, Catch::Contains(path));
  CHECK(code_of(disk.open(stage.path("missing/file"), Disk::Open::fresh)) == ErrorCode::not_found);
  CHECK(code_of(disk.open(stage.path(), Disk::Open::read_only)) == ErrorCode::kafka_storage_error);

  must(disk.replace_file(path, "old"));
  CHECK(must(disk.open(path, Disk::Open::or_create))->size() == 3);
  CHECK_FALSE(must(disk.open(path, Disk::Open::read_only))->append("x"));
  CHECK(must(disk.open(path, Disk::Open::fresh))->size() == 0);
}

TEST_CASE("directories are made, listed, renamed and removed whole, and an open file outlives its name") {
  Stage stage{real_or_simulated()};
  Disk& disk = stage.runtime().disk;
  must(disk.create_directory(stage.path("a/sub")));
  must(disk.create_directory(stage.path("a/sub")));
  must(disk.replace_file(stage.path("a/file"), "12345"));
  const auto file = must(disk.open(stage.path("a/file"), Disk::Open::read_only));
  CHECK_FALSE(disk.create_directory(stage.path("a/file")));
  must(disk.rename(stage.path("a"), stage.path("b")));

  const auto entries = must(disk.list(stage.path("b")));
  REQUIRE(entries.size() == 2);
  CHECK((entries[0].name == "file" && entries[0].size == 5 && !entries[0].is_directory));
  CHECK((entries[1].name == "sub" && entries[1].is_directory));

  must(disk.remove(stage.path("b")));
  must(disk.remove(stage.path("b")));
  CHECK(code_of(disk.list(stage.path("b"))) == ErrorCode::not_found);
  CHECK(must(file->read_exactly(0, 5)).view() == "12345");
}

TEST_CASE("a directory has one holder of its lock at a time") {
  Stage stage{real_or_simulated()};
  Disk& disk = stage.runtime().disk;
  auto lock = must(disk.lock(stage.path()));
  CHECK(code_of(disk.lock(stage.path())) == ErrorCode::in_use);
  lock.reset();
  CHECK(disk.lock(stage.path()));
}

TEST_CASE("a simulated crash keeps the page cache, frees the lock and silences the dead process") {
  sim::World world;
  sim::Host& host = world.host("one");
  const Runtime dead = host.runtime();
  const auto lock = must(dead.disk.lock("/"));
  const auto file = must(dead.disk.open("/log", Disk::Open::fresh));
  must(file->append("unsynced"));
  bool ran = false;
  dead.clock.defer([&] { ran = true; });
  dead.workers.submit(Workers::Lane::disk, [&] { ran = true; }, [&] { ran = true; });

  host.crash();
  CHECK_FALSE(file->append("late"));
  world.run_for(1s);
  CHECK_FALSE(ran);
  CHECK(host.runtime().disk.lock("/"));
  CHECK(host.files().read("/log") == "unsynced");
}

TEST_CASE("a simulated power cut leaves a file anywhere between its synced state and its present one") {
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    sim::World world{seed};
    sim::Host& host = world.host("one");
    host.files().write("/log", "abc");
    const auto file = must(host.runtime().disk.open("/log", Disk::Open::existing));
    must(file->truncate(1));
    must(file->append("XY"));
    const bool lost = host.cut_power();
    outcomes.insert(host.files().read("/log"));
    CHECK(lost == (host.files().read("/log") != "aXY"));
  }
  CHECK(outcomes == std::set<std::string>{"abc", "a", "aX", "aXY"});
}

TEST_CASE("a new name survives a simulated power cut only if its directory was synced") {
  sim::World world;
  sim::Host& host = world.host("one");
  Disk& disk = host.runtime().disk;
  must(must(disk.open("/kept", Disk::Open::fresh))->sync());
  must(disk.sync_directory("/"));
  must(must(disk.open("/lost", Disk::Open::fresh))->sync());
  must(disk.remove("/kept"));
  host.cut_power(sim::Loss::everything);
  CHECK(host.files().exists("/kept"));
  CHECK_FALSE(host.files().exists("/lost"));
}

TEST_CASE("a replaced file is old or new, wherever the power fails") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    sim::World world{seed};
    sim::Host& host = world.host("one");
    host.files().write("/data/state", "old");
    host.files().crash_after(seed % 6);
    const Status replaced = host.runtime().disk.replace_file("/data/state", "brand new");
    CHECK(replaced.has_value() == host.running());
    host.cut_power();
    const std::string content = host.files().read("/data/state");
    CHECK((content == "brand new" || (content == "old" && !replaced)));
  }
}

}  // namespace klog
