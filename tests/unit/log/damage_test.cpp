// Damage to segments: how it is found, and what a Store can do about it.
#include "fixture.h"

namespace klog::log {
namespace {

constexpr LogKey orders_key{orders_id, PartitionId{0}};

// Offsets 0 to 24, in segments of ten batches.
struct Aged : Fixture {
  Aged() {
    append(25, 3);
    commit();
    settle();
  }

  std::string found() const { return store->damaged().empty() ? "" : store->damaged().at(orders_key).error.cause; }
  // What a consumer gets until it is refused.
  Offsets readable() {
    Offsets offsets;
    for (Offset next = log->start_offset(); next < log->high_watermark();) {
      const Result<Read> part = try_read({.from = next, .max_bytes = 1 << 20});
      if (!part) break;
      std::ranges::copy(base_offsets(*part), std::back_inserter(offsets));
      next = part->next;
    }
    return offsets;
  }
};

TEST_CASE_METHOD(Aged, "a partition whose synced files are damaged is not opened, and keeps them") {
  must(close());
  SECTION("a shortened segment") {
    files.write(segment_path(10), files.read(segment_path(10)).substr(0, 300));
    CHECK_THAT(start(false).error().cause, Contains(segment_path(10) + " is damaged at position 300"));
  }
  SECTION("a missing segment") {
    must(host.runtime().disk.remove(segment_path(10)));
    CHECK_THAT(start(false).error().cause, Contains(segment_path(10) + " is missing"));
  }
  CHECK((log == nullptr && !store->is_whole() && files.exists(segment_path(20))));
}

TEST_CASE("no flipped bit of a batch at rest reaches a reader, wherever it is") {
  const std::size_t batch = GENERATE(0U, 4U, 9U);
  for (std::size_t byte = 0; byte < batch_size; ++byte) {
    CAPTURE(batch, byte);
    Aged aged;
    aged.flip_bit(segment_path(10), batch * batch_size + byte);
    aged.restart();
    const Offsets read = aged.readable();
    REQUIRE(read.size() <= 10 + batch);
    REQUIRE(read.back() == std::ssize(read) - 1);
    REQUIRE_THAT(aged.found(), Contains(segment_path(10) + " is damaged at position"));
  }
}

TEST_CASE_METHOD(Aged, "a base offset far past the end leaves no reader waiting, even where the index points") {
  flip_bit(segment_path(10), GENERATE(range(0U, 10U)) * batch_size + record::at::base_offset + 1);
  restart();
  const Result<Read> read = try_read({.from = Offset{10}, .max_bytes = 1 << 20});
  CHECK((!read || read->next > Offset{10}));
  CHECK_THAT(found(), Contains(segment_path(10) + " is damaged at position"));
}

TEST_CASE_METHOD(Aged, "a raised epoch in the last batch is found once the partition's own is known") {
  append(1, 3);
  host.crash();
  flip_bit(segment_path(20), 5 * batch_size + record::at::leader_epoch + 3);
  must(start(false));
  log->check_epochs(Epoch{4});
  CHECK_THAT(found(), Contains("its last batch is of epoch 19"));
  must(store->salvage(orders_key, Epoch{5}));
  restart();
  CHECK(log->last_batch_epoch() == Epoch{3});
}

TEST_CASE_METHOD(Aged, "a reader gets what lies before the damage") {
  flip_bit(segment_path(10), 5 * batch_size + 80);
  restart();
  CHECK(readable().size() == 15);
  CHECK_THAT(found(), Contains("position 500: the batch does not match its CRC"));
}

TEST_CASE_METHOD(Aged, "the segment that is being written to is checked once it has been at rest") {
  files.find(segment_path(20))->content[80] ^= 1;
  CHECK(readable().size() == 25);
  world.run_for(2min);
  CHECK(readable().size() == 20);
}

TEST_CASE_METHOD(Aged, "the scrubber finds what nobody reads, and nothing in a sound log") {
  tune = [](StoreOptions& options) {
    options.scrub_interval = 1min;
    options.scrub_bytes_per_second = 1 << 20;
  };
  restart();
  world.run_for(20s);
  REQUIRE(found().empty());
  SECTION("a flipped bit") { flip_bit(segment_path(0), 180); }
  SECTION("a segment that is gone") { must(host.runtime().disk.remove(segment_path(0))); }
  world.run_for(1min);
  CHECK_THAT(found(), Contains(segment_path(0)));
}

TEST_CASE_METHOD(Aged, "quarantined files outlast a restart, and go when they are no longer needed") {
  flip_bit(segment_path(0), 80);
  restart();
  CHECK(readable().empty());
  const std::string kept = must(store->quarantine(orders_key));
  CHECK((kept.ends_with(".damaged") && files.exists(kept + "/00000000000000000020.log")));

  restart();
  CHECK(log->end_offset() == Offset{0});
  must(store->delete_quarantined(kept));
  settle();
  CHECK(names_in("data") == std::vector<std::string>{"high-watermarks", "orders-0"});
}

TEST_CASE_METHOD(Aged, "a salvage keeps every sound batch at its offset, and the old files") {
  Offsets lost{14};
  must(close());
  SECTION("a flipped bit") {
    using namespace record::at;
    flip_bit(segment_path(10),
             4 * batch_size + GENERATE_COPY(base_offset + 6, length + 3, leader_epoch + 3, magic, record_count));
  }
  SECTION("a raised epoch in the last batch of a segment") {
    flip_bit(segment_path(10), 9 * batch_size + record::at::leader_epoch + 3);
    lost = {19};
  }
  SECTION("a missing segment") {
    must(host.runtime().disk.remove(segment_path(10)));
    lost = {10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
  }
  if (start(true)) readable();
  must(store->salvage(orders_key, Epoch{100}));
  CHECK(names_in("data").back().ends_with(".original"));

  restart();
  Offsets all = readable();
  all.insert(all.end(), lost.begin(), lost.end());
  std::ranges::sort(all);
  CHECK((all.size() == 25 && std::ranges::adjacent_find(all) == all.end() && found().empty()));
}

TEST_CASE("a power cut at any step of a salvage leaves the damaged log or the salvaged one") {
  for (std::uint64_t steps = 0; steps < 40; ++steps) {
    CAPTURE(steps);
    Aged aged;
    aged.flip_bit(segment_path(10), 80);
    aged.restart();
    aged.readable();
    aged.files.crash_after(steps);
    std::ignore = aged.store->salvage(orders_key, Epoch{3});
    aged.files.crash_after(std::nullopt);
    aged.cut_power_and_restart(sim::Loss::seeded);
    REQUIRE(aged.log->end_offset() == Offset{25});
  }
}

}  // namespace
}  // namespace klog::log
