// The data directory, syncs, and what a restart makes of the files.
#include "base/crc32c.h"
#include "fixture.h"

namespace klog::log {
namespace {

using Names = std::vector<std::string>;

TEST_CASE_METHOD(Fixture, "partitions are found again after a restart, and other names are left alone") {
  files.write("data/metadata/00000000000000000000.log", "raft");
  files.write("data/backup-1/notes", "mine");
  files.write("data/photos.deleted/cat", "mine");
  const TopicId other{2, 2};
  must(store->create(other, {"a-1.b", PartitionId{12}}, config));
  append(3);
  commit();
  restart();

  REQUIRE(store->logs().size() == 2);
  CHECK(store->find(other, PartitionId{12})->name().topic == "a-1.b");
  CHECK(store->find(other, PartitionId{0}) == nullptr);
  CHECK((log->high_watermark() == Offset{3} && log->synced_offset() == Offset{3}));
  settle();
  CHECK(names_in("data") == Names{"a-1.b-12", "backup-1", "high-watermarks", "metadata", "orders-0", "photos.deleted"});
}

TEST_CASE_METHOD(Fixture, "a topic's name never becomes a path outside the directory") {
  for (const std::string& topic : Names{"", ".", "..", "../up", "a/b", {"a\0b", 3}, std::string(250, 'a')}) {
    CHECK(code_of(store->create({2, 2}, {topic, PartitionId{0}}, config)) == ErrorCode::invalid_topic_exception);
  }
  CHECK(code_of(store->create({2, 2}, {"a", PartitionId{-1}}, config)) == ErrorCode::invalid_topic_exception);
  CHECK(names_in("data") == Names{"orders-0"});
}

TEST_CASE_METHOD(Fixture, "creating and removing a partition sync nothing on the loop") {
  append(25);
  const auto syncs = files.sync_count();
  must(store->create({2, 2}, {"other", PartitionId{0}}, config));
  must(store->remove(orders_id, orders.partition));
  CHECK(files.sync_count() == syncs);
  CHECK_FALSE(files.exists("data/orders-0"));
  settle();
  CHECK(names_in("data") == Names{"other-0"});
}

TEST_CASE_METHOD(Fixture, "rolling, committing, trimming and asking for a sync leave the disk's waits to workers") {
  host.set_worker_delay(1000h);
  const auto syncs = files.sync_count();
  append(25);
  commit();
  log->set_start_offset(Offset{15});
  log->sync([] {});
  world.run_for(2min);
  CHECK(files.sync_count() == syncs);
  REQUIRE(world.run_until([&] { return log->durable_start_offset() == Offset{15}; }, 10'000h));
  CHECK(files.sync_count() > syncs);
}

TEST_CASE("a topic that is created again never meets the old one's data, wherever the power is cut") {
  const TopicId new_id{2, 2};
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Fixture f{seed};
    f.append(25);
    f.commit();
    f.log->sync([] {});
    f.world.run_for(f.world.between(0ms, 4ms));  // Its sync and its checkpoint may be running.

    Log* const fresh = must(f.store->create(new_id, orders, f.config));
    must(fresh->append_as_follower(make_batch({.fill = 'n'})));
    f.world.run_for(f.world.between(0ms, 8ms));
    CHECK(f.fatal_errors.empty());
    f.host.cut_power();

    f.store.reset();
    const auto store = must(Store::open(f.host.runtime(), {.directory = "data"}));
    REQUIRE(store->logs().size() <= 1);
    if (const Log* log = store->find(new_id, orders.partition)) CHECK(log->end_offset() <= Offset{1});
  }
}

TEST_CASE_METHOD(Fixture, "a directory that is in the way is set aside, not deleted") {
  files.write("data/other-0/00000000000000000000.log", "somebody's");
  CHECK(must(store->create({2, 2}, {"other", PartitionId{0}}, config))->end_offset() == Offset{0});
  CHECK(files.read("data/" + names_in("data").back() + "/00000000000000000000.log") == "somebody's");
  CHECK(host.logged(".stray"));
}

TEST_CASE_METHOD(Fixture, "a copy of a partition's directory stops the start") {
  must(close());
  files.write("data/copy-0/partition.id", files.read("data/orders-0/partition.id"));
  CHECK_THAT(start(true).error().cause, Contains("data/copy-0 and data/orders-0"));
}

TEST_CASE_METHOD(Fixture, "many partitions and segments need few descriptors") {
  files.descriptor_limit = 100;
  restart();
  for (int partition = 1; partition < 150; ++partition) {
    must(must(store->create(orders_id, {"orders", PartitionId{partition}}, config))->append_as_follower(make_batch()));
  }
  append(1500);
  commit();
  CHECK(files.open_files == 25);
  restart();
  CHECK(store->find(orders_id, PartitionId{149})->end_offset() == Offset{1});
  CHECK(read_all().size() == 1500 * batch_size);
  CHECK(files.exists(segment_path(1490, ".index")));
}

TEST_CASE_METHOD(Fixture, "an idle store sleeps, once retention has nothing left to wait for") {
  append(25);
  commit();
  sync();
  world.run_for(15min);
  REQUIRE(log->size_in_bytes() == 0);
  const auto events = world.event_count();
  world.run_for(48h);
  CHECK(world.event_count() == events);
}

TEST_CASE_METHOD(Fixture, "what was synced survives a power cut, in a partition that is new") {
  append(25);
  sync();
  CHECK(log->synced_offset() == Offset{25});
  append(3);
  cut_power_and_restart();
  CHECK(log->end_offset() == Offset{25});
}

TEST_CASE_METHOD(Fixture, "appends that wait together share one sync") {
  config.flush_messages = 2;
  log->configure(config);
  sync();
  append(1);
  CHECK_FALSE(log->wants_sync());
  const auto syncs = files.sync_count();
  int done = 0;
  for (int i = 0; i < 5; ++i) {
    append(1);
    CHECK(log->wants_sync());
    log->sync([&] { done += log->synced_offset() == Offset{6}; });
  }
  REQUIRE(world.run_until([&] { return done == 5; }));
  CHECK(files.sync_count() == syncs + 1);
  CHECK_FALSE(log->wants_sync());
}

TEST_CASE_METHOD(Fixture, "a sync does not vouch for batches that replaced those it started with") {
  append(5);
  bool done = false;
  const auto syncs = files.sync_count();
  log->sync([&] { done = true; });
  REQUIRE(world.run_until([&] { return files.sync_count() > syncs; }));
  REQUIRE_FALSE(done);

  host.set_worker_delay(1h);
  must(log->truncate_to(Offset{2}));
  append(3, 1);
  REQUIRE(world.run_until([&] { return done; }, 2h));
  CHECK(log->synced_offset() == Offset{2});
}

TEST_CASE_METHOD(Fixture, "flush.ms syncs without being asked") {
  config.flush_time = 1s;
  log->configure(config);
  append(1);
  world.run_for(900ms);
  CHECK(log->synced_offset() == Offset{0});
  REQUIRE(world.run_until([&] { return log->synced_offset() == Offset{1}; }, 200ms));
}

TEST_CASE_METHOD(Fixture, "a failed sync is fatal, and is never tried again") {
  append(1);
  files.fail_syncs(".log");
  log->sync([] { FAIL("it failed"); });
  REQUIRE(world.run_until([&] { return !fatal_errors.empty(); }));
  CHECK_THAT(fatal_errors[0].cause, Contains(segment_path(0)));

  files.repair();
  const auto syncs = files.sync_count();
  log->sync([] { FAIL("it failed before"); });
  CHECK(code_of(try_append({})) == ErrorCode::kafka_storage_error);
  CHECK(code_of(close()) == ErrorCode::kafka_storage_error);
  CHECK((files.sync_count() == syncs && log->synced_offset() == Offset{0} && fatal_errors.size() == 1));
}

TEST_CASE_METHOD(Fixture, "closing makes everything durable, or says that it could not") {
  append(25);
  log->set_high_watermark(Offset{22});
  SECTION("on a good disk") {
    must(close());
    CHECK_FALSE(host.cut_power(sim::Loss::everything));
    must(start(true));
    CHECK((log->end_offset() == Offset{25} && log->high_watermark() == Offset{22}));
  }
  SECTION("on a bad one") {
    files.fail_syncs(GENERATE(".log", "checkpoint", "high-watermarks"));
    CHECK(code_of(close()) == ErrorCode::kafka_storage_error);
  }
}

TEST_CASE_METHOD(Fixture, "the high watermark is saved within seconds") {
  append(5);
  log->set_high_watermark(Offset{4});
  world.run_for(6s);
  crash_and_restart();
  CHECK((log->high_watermark() == Offset{4} && log->end_offset() == Offset{5}));
}

TEST_CASE_METHOD(Fixture, "a saved high watermark never covers batches that came after a loss") {
  sync();
  append(5);
  commit();
  world.run_for(6s);
  cut_power_and_restart();
  REQUIRE(log->end_offset() == Offset{0});
  append(5, 1);
  crash_and_restart();
  CHECK(log->high_watermark() == Offset{0});
}

TEST_CASE_METHOD(Fixture, "recovery reads only what was not flushed") {
  append(25);
  commit();
  settle();
  append(2);
  host.crash();
  flip_bit(segment_path(10), 80);
  must(start(false));
  CHECK(log->end_offset() == Offset{27});
}

TEST_CASE_METHOD(Fixture, "recovery cuts a torn tail, also where the CRC does not reach") {
  append(5, 1);
  host.crash();
  const std::size_t third = 2 * batch_size;
  SECTION("a cut-off batch") {
    files.write(segment_path(0), files.read(segment_path(0)).substr(0, third + GENERATE(5U, 99U)));
  }
  SECTION("zeros") {
    files.write(segment_path(0), files.read(segment_path(0)).substr(0, third) + std::string(300, '\0'));
  }
  SECTION("a flipped bit") {
    using namespace record::at;
    flip_bit(segment_path(0),
             third + GENERATE_COPY(base_offset + 7, length, length + 3, leader_epoch + 3, magic, crc, record_count));
  }
  must(start(false));
  CHECK(log->end_offset() == Offset{2});
  CHECK(files.read(segment_path(0)).size() == third);
  CHECK(log->last_batch_epoch() == Epoch{1});
  CHECK(host.logged("position 200"));
}

TEST_CASE_METHOD(Fixture, "a segment that lost its tail takes the later ones with it") {
  append(15);
  must(try_append({.producer = stamp(7, 0, 0)}, 1));
  append(15, 1);
  host.crash();
  files.write(segment_path(10), files.read(segment_path(10)).substr(0, 4 * batch_size));
  must(start(false));

  CHECK(log->end_offset() == Offset{14});
  CHECK((!files.exists(segment_path(20)) && !files.exists(segment_path(30))));
  CHECK((log->last_batch_epoch() == Epoch{0} && !log->producers().table().contains(ProducerId{7})));
}

TEST_CASE_METHOD(Fixture, "what can be worked out from the batches is rebuilt when it is damaged") {
  must(try_append({.time = 0, .producer = stamp(7, 0, 0)}));
  append(24);
  commit();
  const std::string batches = read_all();
  must(close());

  const std::string path = GENERATE(segment_path(10, ".index"), segment_path(20, ".timeindex"),
                                    "data/orders-0/checkpoint", "data/orders-0/partition.id", "data/high-watermarks");
  CAPTURE(path);
  if (GENERATE(true, false)) {
    flip_bit(path, 7);
  } else {
    must(host.runtime().disk.remove(path));
  }
  must(start(true));
  CHECK(read_all() == batches);
  CHECK(find(235)->offset == Offset{24});
  CHECK(must(try_append({.producer = stamp(7, 0, 0)})).duplicate);

  must(close());
  const auto lines = host.log().size();
  must(start(true));
  CHECK(read_all() == batches);
  CHECK((files.exists(path) && host.log().size() == lines));
}

TEST_CASE_METHOD(Fixture, "files of a later release are refused, not rebuilt") {
  append(1);
  commit();
  must(close());
  std::string checkpoint = files.read("data/orders-0/checkpoint");
  store_big(checkpoint.data() + 8, std::int16_t{2});
  store_big(checkpoint.data() + 4, crc32c(std::string_view{checkpoint}.substr(8)));
  files.write("data/orders-0/checkpoint", checkpoint);
  CHECK(code_of(start(true)) == ErrorCode::unsupported_version);
}

TEST_CASE_METHOD(Fixture, "a log that changes gets a checkpoint in time, without being asked to sync") {
  append(3);
  commit();
  world.run_for(61s);
  cut_power_and_restart();
  CHECK(log->end_offset() == Offset{3});
}

}  // namespace
}  // namespace klog::log
