// Retention and compaction of one log.
#include <map>

#include "fixture.h"
#include "log/key_sieve.h"

namespace klog::log {
namespace {

using Pairs = std::vector<std::pair<std::string, std::optional<std::string>>>;
using KeyTable = std::map<std::string, std::string>;

struct Stored {
  std::string key;
  std::optional<std::string> value;
  Timestamp time;
  bool operator==(const Stored&) const = default;
};
using Records = std::map<Offset, Stored>;

KeyTable table_of(const Records& history) {
  KeyTable table;
  for (const auto& [offset, record] : history) {
    table.erase(record.key);
    if (record.value) table[record.key] = *record.value;
  }
  return table;
}

class Cleanable : public Fixture {
 public:
  explicit Cleanable(bool compacted, std::uint64_t seed = 1) : Fixture{seed} {
    tune = [](StoreOptions& options) {
      options.retention_interval = options.cleaner_backoff = 1s;
      options.max_cleaner_bytes = 1024;
    };
    config.compacted = compacted;
    config.expires = !compacted;
    config.retention_time = forever;
    config.min_dirty_ratio = 1;
    config.tombstone_retention = 1min;
    restart();
  }

  Bytes keyed(const Pairs& pairs, record::ProducerStamp producer = {}, record::Codec codec = record::Codec::none) {
    record::BatchBuilder builder;
    for (const auto& [key, value] : pairs) builder.append(host.wall_time(), key, value);
    return builder.finish(codec, producer);
  }
  void put(const Pairs& pairs, record::ProducerStamp producer = {}, std::int32_t epoch = 0) {
    replicate(keyed(pairs, producer), epoch);
    commit();
  }
  // Nothing if the process dies first.
  std::optional<Status> try_compact() {
    const auto outcome = std::make_shared<std::optional<Status>>();
    log->order_compaction({.end = log->high_watermark(), .done = [outcome](Status status) { *outcome = status; }});
    REQUIRE(world.run_until([&] { return outcome->has_value() || !host.running(); }));
    return host.running() ? *outcome : std::nullopt;
  }
  void compact() { must(try_compact().value()); }
  // As if every other replica had compacted too, and a long time passed.
  void expire_tombstones() {
    log->cleaning().cleaned_everywhere = log->end_offset();
    host.shift_wall_clock(2min);
  }

  // What a read_committed consumer gets.
  Records consume(Offset from) {
    Records history;
    for (Offset next = from; next < log->last_stable_offset();) {
      const Read part =
          must(try_read({.from = next, .up_to = UpTo::last_stable, .max_bytes = 300, .at_least_one = true}));
      REQUIRE(part.next > next);
      const Bytes bytes = must(part.batches.flatten());
      for (const record::BatchView batch : record::Batches{bytes.view()}) {
        REQUIRE(batch.crc_ok());
        const auto covers = [&](const AbortedTransaction& each) {
          return each.producer == batch.producer_id() && each.first_offset <= batch.base_offset() &&
                 batch.base_offset() < each.marker_offset;
        };
        if (batch.is_control() || (batch.is_transactional() && std::ranges::any_of(part.aborted, covers))) continue;
        auto reader = must(record::RecordReader::open(batch));
        for (record::Record record; reader.next(record);) {
          if (record.offset < next) continue;
          history[record.offset] = {std::string{*record.key}, std::optional<std::string>{record.value},
                                    record.timestamp};
        }
        must(reader.status());
      }
      next = part.next;
    }
    return history;
  }
  Offsets offsets() {
    Offsets all;
    for (const auto& [offset, record] : consume(log->start_offset())) all.push_back(raw(offset));
    return all;
  }
  std::ptrdiff_t count_files(std::string_view suffix) {
    return std::ranges::count_if(names_in("data/orders-0"),
                                 [&](const std::string& name) { return name.ends_with(suffix); });
  }
  std::size_t count_markers() {
    const std::string all = read_all();
    std::size_t count = 0;
    for (const record::BatchView batch : record::Batches{all}) count += record::read_marker(batch).has_value();
    return count;
  }
};

TEST_CASE("retention by size deletes whole segments, and never uncommitted ones") {
  Cleanable f{false};
  f.config.retention_bytes = 12 * batch_size;
  f.log->configure(f.config);
  f.append(45);
  f.log->set_high_watermark(Offset{15});
  f.world.run_for(3s);
  CHECK(f.log->start_offset() == Offset{10});
  f.commit();
  f.world.run_for(3s);
  CHECK(f.log->start_offset() == Offset{30});
  CHECK(f.count_files(".log") == 2);
  CHECK(f.try_read({.from = Offset{29}}).error().code == ErrorCode::offset_out_of_range);
  f.cut_power_and_restart();
  CHECK(f.log->start_offset() == Offset{30});
}

TEST_CASE("retention by time empties a quiet log, which still knows its producers") {
  Cleanable f{false};
  f.config.retention_time = 1min;
  f.log->configure(f.config);
  const BatchShape shape{.time = raw(f.host.wall_time()), .producer = stamp(7, 0, 0)};
  must(f.try_append(shape));
  f.commit();
  f.world.run_for(50s);
  CHECK(f.log->start_offset() == Offset{0});
  f.world.run_for(20s);
  CHECK(f.log->size_in_bytes() == 0);
  CHECK_FALSE(f.files.exists(segment_path(0)));
  f.cut_power_and_restart();
  CHECK(f.log->start_offset() == Offset{1});
  CHECK(must(f.try_append(shape)).duplicate);
}

TEST_CASE("retention stops at an open transaction") {
  Cleanable f{false};
  f.config.retention_bytes = 0;
  f.log->configure(f.config);
  f.append(15);
  f.replicate(make_batch({.producer = stamp(7, 0, 0, true)}));
  f.append(15);
  f.commit();
  f.world.run_for(3s);
  CHECK(f.log->start_offset() == Offset{10});
}

TEST_CASE("a log is not cleaned by the default settings before it has its own") {
  Cleanable f{false};
  f.append(25);  // From 1970.
  f.commit();
  must(f.close());
  f.store.reset();
  f.store = must(Store::open(f.host.runtime(), {.directory = "data", .stopped_cleanly = true}));
  must(f.store->create(TopicId{2, 2}, {"other", PartitionId{0}}, f.config));
  f.world.run_for(11min);
  CHECK(f.store->find(orders_id, orders.partition)->start_offset() == Offset{0});
}

TEST_CASE("the start offset may lie inside a batch, but not above the high watermark") {
  Cleanable f{false};
  must(f.try_append({.records = 5}));
  f.commit();
  f.append(1);
  f.log->set_start_offset(Offset{3});
  CHECK(f.log->durable_start_offset() == Offset{0});
  REQUIRE(f.world.run_until([&] { return f.log->durable_start_offset() == Offset{3}; }));
  f.cut_power_and_restart();
  CHECK(f.offsets() == Offsets{3, 4});
  CHECK(f.find(0)->offset == Offset{3});
  f.log->set_start_offset(Offset{6});
  CHECK(f.log->start_offset() == Offset{5});
}

TEST_CASE("the largest timestamp is that of a record that a trim has left") {
  Cleanable f{false};
  record::BatchBuilder builder;
  for (const std::int64_t time : {9000, 700, 800, 800}) builder.append(Timestamp{time}, "k", "v");
  f.replicate(builder.finish(record::Codec::lz4));
  f.append(2);
  must(f.try_append({.time = 600}));
  f.append(20);
  must(f.try_append({.time = 600}));
  f.commit();
  const auto largest_from = [&](std::int64_t start) {
    f.log->set_start_offset(Offset{start});
    return f.find(std::nullopt);
  };
  CHECK(largest_from(0) == TimedOffset{Offset{0}, Timestamp{9000}, Epoch{0}});
  CHECK(largest_from(1) == TimedOffset{Offset{2}, Timestamp{800}, Epoch{0}});
  CHECK(largest_from(4) == TimedOffset{Offset{6}, Timestamp{600}, Epoch{0}});
  CHECK(largest_from(7) == TimedOffset{Offset{27}, Timestamp{600}, Epoch{0}});
  CHECK_FALSE(largest_from(28));
}

TEST_CASE("the largest timestamp is not that of a header that compaction has emptied") {
  Cleanable f{true};
  for (const std::int64_t time : {9000, 500, 300}) must(f.try_append({.time = time}));
  f.commit();
  f.compact();
  CHECK(f.find(std::nullopt) == TimedOffset{Offset{2}, Timestamp{300}, Epoch{0}});
}

TEST_CASE("records without timestamps do not expire early for being merged with older ones") {
  Cleanable f{true};
  f.config.segment_time = 1min;
  const auto put_undated = [&](std::string_view key) {
    record::BatchBuilder builder;
    builder.append(none_of<Timestamp>, key, "v");
    f.replicate(builder.finish(record::Codec::none));
    f.commit();
    f.compact();
  };
  put_undated("old");
  f.host.shift_wall_clock(2h);
  put_undated("new");
  f.config.expires = true;
  f.config.retention_time = 1h;
  f.log->configure(f.config);
  f.world.run_for(3s);
  CHECK(table_of(f.consume(f.log->start_offset())).contains("new"));
  f.host.shift_wall_clock(2h);
  f.world.run_for(3s);
  CHECK(f.offsets().empty());
}

TEST_CASE("an uncommitted or undecided record erases nothing") {
  Cleanable f{true};
  f.put({{"a", "1"}, {"b", "1"}, {"b", "2"}});
  f.compact();
  f.put({{"a", "2"}}, stamp(7, 0, 0, true));
  f.compact();
  f.replicate(f.keyed({{"b", "3"}}));
  f.world.run_for(5s);
  CHECK(f.offsets() == Offsets{0, 2});
  CHECK(f.log->cleaning().cleaned.end == Offset{3});
}

TEST_CASE("full segments are not compacted while they are above the high watermark") {
  Cleanable f{true};
  f.put({{"a", "committed"}});
  for (int i = 0; i < 40; ++i) f.replicate(f.keyed({{"a", "uncommitted"}}));
  f.world.run_for(5s);
  CHECK(f.offsets() == Offsets{0});
  f.commit();
  REQUIRE(f.world.run_until([&] { return f.log->cleaning().cleaned.end > Offset{0}; }));
  CHECK(f.offsets().front() > 0);
}

TEST_CASE("the first pass stamps a tombstone's horizon into its batch, and later ones keep it") {
  Cleanable f{true};
  const auto horizon = [&] {
    const std::string all = f.read_all();
    const record::BatchView first{all.data()};
    return (first.attributes() & 0x40) != 0 ? raw(first.base_timestamp()) : -1;
  };
  f.put({{"a", std::nullopt}, {"b", "1"}});
  CHECK(horizon() == -1);
  const std::int64_t before = raw(f.host.wall_time());
  f.compact();
  const std::int64_t stamped = horizon();
  CHECK((stamped >= before + 60'000 && stamped <= raw(f.host.wall_time()) + 60'000));

  f.host.shift_wall_clock(30s);
  f.put({{"b", "2"}});
  f.compact();
  CHECK(f.offsets() == Offsets{0, 2});
  CHECK(horizon() == stamped);
}

TEST_CASE("a tombstone stays until its horizon, and until every replica has compacted past it") {
  Cleanable f{true};
  f.put({{"a", "1"}, {"a", std::nullopt}, {"b", "1"}});
  const Records before = f.consume(Offset{1});
  f.compact();
  CHECK(f.consume(Offset{0}) == before);
  SECTION("too early") { f.log->cleaning().cleaned_everywhere = Offset{3}; }
  SECTION("a replica is away") { f.host.shift_wall_clock(48h); }
  f.compact();
  CHECK(f.offsets() == Offsets{1, 2});
  f.restart();
  f.expire_tombstones();
  f.world.run_for(3s);
  CHECK(f.offsets() == Offsets{2});
}

TEST_CASE("aborted records go, and markers only when nothing depends on them") {
  Cleanable f{true};
  const std::string marker_key{"\0\0\0\1", 4};
  f.put({{"a", "kept"}, {marker_key, "kept"}});
  f.put({{"a", "aborted"}}, stamp(7, 0, 0, true));
  f.put({{"b", "committed"}}, stamp(8, 0, 0, true));
  for (int i = 0; i < 30; ++i) f.put({{"filler", "x"}});
  f.replicate(make_marker(7, false));
  f.replicate(make_marker(8, true));
  f.commit();
  const KeyTable expected{{"a", "kept"}, {marker_key, "kept"}, {"b", "committed"}, {"filler", "x"}};
  f.compact();
  f.cut_power_and_restart();
  CHECK(f.count_markers() == 2);
  CHECK(f.read(0, UpTo::last_stable).aborted.size() == 1);
  CHECK(table_of(f.consume(Offset{0})) == expected);

  f.expire_tombstones();
  f.compact();
  CHECK(f.count_markers() == 0);
  Cleanable rebuilt{true};
  must(rebuilt.log->append_as_follower(Bytes{f.read_all()}));
  rebuilt.commit();
  CHECK(rebuilt.log->last_stable_offset() == f.log->end_offset());
  CHECK(table_of(rebuilt.consume(Offset{0})) == expected);
}

TEST_CASE("a replica rebuilt from a compacted log has its epochs, producers and end") {
  Cleanable f{true};
  f.put({{"a", "1"}}, {}, 1);
  f.put({{"a", "2"}}, {}, 2);
  f.put({{"a", "3"}, {"a", "4"}}, stamp(7, 0, 0), 2);
  f.put({{"a", "5"}}, {}, 3);
  f.put({{"a", std::nullopt}}, {}, 3);
  f.compact();
  f.expire_tombstones();
  f.compact();
  CHECK(f.offsets().empty());

  Cleanable rebuilt{true};
  must(rebuilt.log->append_as_follower(Bytes{f.read_all()}));
  CHECK(rebuilt.log->end_offset() == Offset{6});
  CHECK(rebuilt.log->epochs_below(Offset{6}) == f.log->epochs_below(Offset{6}));
  CHECK(must(rebuilt.try_append({.records = 2, .producer = stamp(7, 0, 0)}, 3)).duplicate);
}

TEST_CASE("the dirty ratio and the two lags decide when a log is compacted") {
  Cleanable f{true};
  f.config.min_compaction_lag = 1min;
  f.config.max_compaction_lag = 5min;
  f.log->configure(f.config);
  for (int i = 0; i < 20; ++i) f.put({{"a", "x"}});
  f.world.run_for(50s);
  CHECK(f.offsets().size() == 20);
  f.world.run_for(20s);
  CHECK(f.offsets().size() == 7);  // One of the full segment, and the six after it.
  f.world.run_for(4min);
  CHECK(f.offsets() == Offsets{19});
}

TEST_CASE("min.compaction.lag.ms also spares records without timestamps") {
  Cleanable f{true};
  f.config.min_compaction_lag = 1h;
  f.config.segment_time = 1min;
  f.log->configure(f.config);
  record::BatchBuilder builder;
  for (const char* value : {"old", "new"}) builder.append(none_of<Timestamp>, "a", value);
  f.replicate(builder.finish(record::Codec::none));
  f.commit();
  f.compact();
  CHECK(f.offsets() == Offsets{0, 1});
  f.host.shift_wall_clock(2h);
  f.compact();
  CHECK(f.offsets() == Offsets{1});
}

TEST_CASE("a pass deletes nothing more once its topic is no longer compacted") {
  for (int delay = 0; delay < 40; ++delay) {
    Cleanable f{true};
    for (int i = 0; i < 30; ++i) f.put({{"a", "x"}});
    bool has_ended = false;
    f.log->order_compaction({.end = Offset{30}, .done = [&](const Status&) { has_ended = true; }});
    f.world.run_for(delay * 1ms);
    f.config.compacted = false;
    f.log->configure(f.config);
    const Offsets left = f.offsets();
    REQUIRE(f.world.run_until([&] { return has_ended; }));
    CHECK(f.offsets() == left);
  }
}

TEST_CASE("a key expires though compaction keeps merging segments") {
  Cleanable f{true};
  f.config.expires = true;
  f.config.retention_time = 1h;
  f.log->configure(f.config);
  f.put({{"old", "x"}});
  for (int minutes = 0; minutes < 80; minutes += 5) {
    if (minutes < 60) CHECK(table_of(f.consume(f.log->start_offset())).contains("old"));
    f.put({{"new", "x"}});
    f.compact();
    f.host.shift_wall_clock(5min);
    f.world.run_for(2s);
  }
  CHECK(table_of(f.consume(f.log->start_offset())) == KeyTable{{"new", "x"}});
}

TEST_CASE("a pass that cannot get its checkpoint gives way to other logs, and is made up for") {
  for (int delay = 0; delay < 40; delay += 4) {
    Cleanable f{true};
    for (int i = 0; i < 30; ++i) f.put({{"a", "x"}});
    int finished = 0;
    const auto count = [&](const Status& outcome) { finished += outcome.has_value(); };
    f.log->order_compaction({.end = Offset{30}, .done = count});
    f.world.run_for(delay * 1ms);
    f.config.segment_bytes = 1 << 20;
    f.log->configure(f.config);
    for (int i = 0; i < 4100; ++i) f.replicate(f.keyed({{"b", "x"}}));
    const int before = finished;
    must(f.store->create(TopicId{2, 2}, {"other", PartitionId{0}}, f.config))->order_compaction({.done = count});
    REQUIRE(f.world.run_until([&] { return finished > before; }, 10s));
    f.commit();
    REQUIRE(f.world.run_until([&] { return finished == 2; }, 5s));
    f.restart();
    CHECK(f.offsets().front() == 29);
  }
}

TEST_CASE("a reader keeps the bytes of a segment that is replaced") {
  Cleanable f{true};
  f.append(10);
  f.commit();
  const Read held = f.read(0);
  f.compact();
  CHECK(f.offsets() == Offsets{9});
  CHECK(base_offsets(held).size() == 10);
}

TEST_CASE("a truncation at any moment voids the pass, and rewinds the cleaner") {
  for (int delay = 0; delay < 40; ++delay) {
    Cleanable f{true};
    for (int i = 0; i < 30; ++i) f.put({{std::to_string(i / 2), "x"}});
    f.log->order_compaction({.end = Offset{20}, .done = [](const Status&) {}});
    f.world.run_for(delay * 1ms);
    must(f.log->truncate_to(Offset{20}));
    CHECK(f.log->cleaning().cleaned.end <= Offset{20});
    f.compact();
    CHECK(f.offsets() == Offsets{1, 3, 5, 7, 9, 11, 13, 15, 17, 19});
    CHECK(f.count_files(".cleaned") == 0);
  }
}

TEST_CASE("a full disk fails the pass, and nothing else") {
  Cleanable f{true};
  f.append(10);
  f.commit();
  f.files.fail_appends(".cleaned");
  CHECK_FALSE(f.try_compact()->has_value());
  CHECK(f.offsets().size() == 10);
  CHECK(f.count_files(".cleaned") == 0);
  CHECK(f.fatal_errors.empty());
}

TEST_CASE("compaction matches a model, whichever step a crash or a power cut strikes") {
  for (std::uint64_t step = 0, completed = 0; completed < 3; ++step) {
    CAPTURE(step);
    Cleanable f{true, step + 1};
    Random random{step};
    Records model;
    const auto write = [&] {
      const Offset from = f.log->end_offset();
      for (int i = 0; i < 25; ++i) {
        Pairs pairs(1 + random.below(3));
        for (auto& [key, value] : pairs) {
          key = std::to_string(random.below(25));
          if (!random.one_in(5)) value = std::to_string(random.next());
        }
        f.replicate(f.keyed(pairs, {}, random.one_in(4) ? record::Codec::lz4 : record::Codec::none));
      }
      f.commit();
      f.sync();
      model.merge(f.consume(from));
    };
    write();
    f.compact();
    write();
    f.expire_tombstones();
    const Offset end = f.log->end_offset();

    f.files.crash_after(step);
    completed += f.try_compact().has_value();
    f.files.crash_after(std::nullopt);
    if (random.one_in(3)) f.crash_and_restart();
    f.cut_power_and_restart(sim::Loss::seeded);
    REQUIRE(f.log->end_offset() == end);
    f.commit();
    REQUIRE(f.count_files(".cleaned") == 0);
    const Records survivors = f.consume(Offset{0});
    REQUIRE(table_of(survivors) == table_of(model));
    for (const auto& [offset, record] : survivors) REQUIRE(model.at(offset) == record);

    f.compact();
    f.expire_tombstones();
    f.compact();
    const Records all = f.consume(Offset{0});
    REQUIRE(table_of(all) == table_of(model));
    REQUIRE(all.size() == table_of(model).size());
    for (Offset from{}; completed > 0 && from <= end; from = successor(from)) {
      REQUIRE(f.consume(from) == Records{all.lower_bound(from), all.end()});
    }
  }
}

TEST_CASE("the sieve is exact with little memory, even if every hash collides") {
  const KeySieve::Hash colliding = [](std::string_view, std::uint64_t) { return std::uint64_t{42}; };
  for (const KeySieve::Hash hash : {colliding, &KeySieve::usual_hash}) {
    Fixture f;
    const auto scratch = must(f.host.runtime().disk.open("data/scratch", Disk::Open::fresh));
    KeySieve sieve{*scratch, 1024, 1, hash};
    Random random{1};
    std::vector<std::string> keys(2500);
    std::map<std::string, std::size_t> latest;
    for (std::string& key : keys) {
      key = random.one_in(100) ? std::string(random.below(2) * 2000, 'k') : std::to_string(random.below(100));
      latest[key] = sieve.count();
      must(sieve.add(key));
    }
    while (must(sieve.sift())) continue;
    for (std::size_t i = 0; i < keys.size(); ++i) REQUIRE(must(sieve.is_superseded(i)) == (latest[keys[i]] != i));
  }
}

TEST_CASE("a topic's compression.type recompresses what producers send") {
  Fixture f;
  CHECK_FALSE(f.log->rules().codec);
  f.config.compression = config::Compression::zstd;
  f.log->configure(f.config);
  CHECK(must(record::validate(make_batch(), f.log->rules())).view().codec() == record::Codec::zstd);
}

}  // namespace
}  // namespace klog::log
