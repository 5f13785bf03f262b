// Appending, reading, idempotence, transactions, epochs and truncation.
#include "fixture.h"

namespace klog::log {
namespace {

bool is_one_region(const Read& read) {
  return read.batches.parts().size() == 1 && std::holds_alternative<FileRegion>(read.batches.parts()[0]);
}

TEST_CASE_METHOD(Fixture, "a leader stamps offset and epoch, and stores the batch with one write") {
  REQUIRE(make_batch().size() == batch_size);
  CHECK(must(try_append({.records = 3}, 4)).end_offset == Offset{3});
  const auto changes = files.change_count();
  const Appended second = must(try_append({.records = 2}, 4));

  CHECK(files.change_count() == changes + 1);
  CHECK((second.base_offset == Offset{3} && second.end_offset == Offset{5} && !second.log_append_time));
  CHECK(files.read(segment_path(0)) ==
        joined({placed(make_batch({.records = 3}), 0, 4), placed(make_batch({.records = 2}), 3, 4)}).view());
  CHECK(code_of(try_append({}, 3)) == ErrorCode::not_leader_or_follower);
}

TEST_CASE_METHOD(Fixture, "a topic with LogAppendTime stores the broker's time, and tells a retry the same") {
  config.log_append_time = true;
  log->configure(config);
  const Timestamp then = host.wall_time();
  CHECK(must(try_append({.producer = stamp(1, 0, 0)})).log_append_time == then);
  world.run_for(1s);
  CHECK(must(try_append({.producer = stamp(1, 0, 0)})).log_append_time == then);

  const std::string stored = read_all();
  const record::BatchView batch{stored.data()};
  CHECK((batch.has_log_append_time() && batch.max_timestamp() == then && batch.crc_ok()));
}

TEST_CASE_METHOD(Fixture, "segments roll by size and by the age of their first batch") {
  append(25);
  CHECK(files.read(segment_path(10)).size() == 10 * batch_size);
  CHECK(files.read(segment_path(20)).size() == 5 * batch_size);

  config.segment_time = 1s;
  log->configure(config);
  must(try_append({.time = 1200}));
  CHECK_FALSE(files.exists(segment_path(25)));
  must(try_append({.time = 1201}));
  CHECK(files.exists(segment_path(26)));
  CHECK(log->size_in_bytes() == 27 * batch_size);
}

TEST_CASE_METHOD(Fixture, "index files have the entries that Kafka would write") {
  append(11);
  commit();
  settle();
  std::string offsets, times;
  for (const std::int32_t offset : {3, 6, 9}) {
    OffsetEntry{offset, offset * 100}.append_to(offsets);
    TimeEntry{Timestamp{offset * 10}, offset}.append_to(times);
  }
  CHECK(files.read(segment_path(0, ".index")) == offsets);
  CHECK(files.read(segment_path(0, ".timeindex")) == times);

  // A full segment's time index ends with its largest timestamp, wherever that is.
  must(try_append({.value_size = 900, .time = 500}));
  commit();
  settle();
  CHECK(files.read(segment_path(10, ".index")).empty());
  CHECK(TimeEntry::load(files.read(segment_path(10, ".timeindex")).data()).timestamp == Timestamp{100});
}

TEST_CASE_METHOD(Fixture, "consumers get committed batches as a region of the file") {
  append(5);
  CHECK(read(0).batches.empty());
  log->set_high_watermark(Offset{3});
  const Read got = read(1);
  CHECK(base_offsets(got) == Offsets{1, 2});
  CHECK((is_one_region(got) && got.next == Offset{3} && !got.more));
  CHECK(read(5).batches.empty());
  CHECK(code_of(try_read({.from = Offset{6}})) == ErrorCode::offset_out_of_range);
  CHECK(code_of(try_read({.from = Offset{-1}})) == ErrorCode::offset_out_of_range);
}

TEST_CASE_METHOD(Fixture, "followers get uncommitted batches as the very bytes that were produced") {
  append(1);
  commit();
  const Bytes produced = make_batch();
  must(log->append_as_leader(Epoch{0}, must(record::validate(produced, {}))));

  const Read got = read(0, UpTo::end);
  REQUIRE(got.batches.parts().size() == 2);
  CHECK(std::holds_alternative<FileRegion>(got.batches.parts()[0]));
  CHECK(std::get<Bytes>(got.batches.parts()[1]).data() == produced.data());
  CHECK(got.next == Offset{2});
}

TEST_CASE_METHOD(Fixture, "beyond the Store's memory, uncommitted batches are copied and never sent from the file") {
  tune = [](StoreOptions& options) { options.max_tail_bytes = 2 * batch_size; };
  restart();
  append(5);
  const Read got = read(0, UpTo::end);
  CHECK(base_offsets(got) == Offsets{0, 1, 2, 3, 4});
  REQUIRE(got.batches.parts().size() == 3);
  CHECK(std::get<Bytes>(got.batches.parts()[2]).size() == 3 * batch_size);

  // Committing gives the memory back.
  commit();
  append(2);
  CHECK(read(5, UpTo::end).batches.parts().size() == 2);
}

TEST_CASE_METHOD(Fixture, "a consumer that keeps up is served without a look at the file") {
  config.segment_bytes = 1 << 20;
  log->configure(config);
  append(100);
  commit();
  append(50);
  commit();
  files.write(segment_path(0), std::string(150 * batch_size, '\0'));
  CHECK(read(100).batches.size() == 50 * batch_size);
}

TEST_CASE_METHOD(Fixture, "a read starts with the batch that holds its offset, and gives only whole batches") {
  for (int i = 0; i < 3; ++i) must(try_append({.records = 3}));
  commit();
  const std::size_t size = make_batch({.records = 3}).size();
  if (GENERATE(false, true)) restart();

  CHECK(base_offsets(read(4)) == Offsets{3, 6});
  const Read limited = read(0, UpTo::high_watermark, 3 * size - 1);
  CHECK(base_offsets(limited) == Offsets{0, 3});
  CHECK((limited.more && limited.next == Offset{6}));
  CHECK(read(0, UpTo::high_watermark, size - 1).batches.empty());
  CHECK(base_offsets(must(try_read({.from = Offset{5}, .max_bytes = 0, .at_least_one = true}))) == Offsets{3});
}

TEST_CASE_METHOD(Fixture, "a large batch that is not committed leaves from its file only under a seal") {
  config.segment_bytes = 1 << 20;
  log->configure(config);
  for (const std::size_t size : {70'000, 70'000, 30, 70'000}) must(try_append({.value_size = size}));
  log->set_high_watermark(Offset{1});

  ReadRequest request{.from = Offset{1}, .up_to = UpTo::end, .max_bytes = 1 << 20};
  const Read copied = must(try_read(request));
  CHECK_FALSE(copied.batches.has_regions());
  request.takes_seals = true;
  const Read sealed = must(try_read(request));
  CHECK(sealed.batches.has_regions());
  CHECK(must(sealed.batches.flatten()) == must(copied.batches.flatten()));
  REQUIRE(sealed.seals.size() == 2);
  CHECK((sealed.seals[0].base_offset == Offset{1} && sealed.seals[1].base_offset == Offset{3}));
}

TEST_CASE_METHOD(Fixture, "a follower takes nothing if a sealed batch was overwritten on its way") {
  const Bytes first = placed(make_batch(), 0, 1), second = placed(make_batch(), 1, 1);
  const std::vector<Seal> seals{{Offset{1}, Epoch{1}, record::BatchView{second.data()}.crc()}};
  // Each is sound in itself, and could follow the first.
  for (const Bytes& other :
       {placed(make_batch({.fill = 'x'}), 1, 1), placed(make_batch(), 1, 2), placed(make_batch(), 2, 1)}) {
    CHECK(code_of(log->append_as_follower(joined({first, other}), seals)) == ErrorCode::corrupt_message);
    CHECK(log->end_offset() == Offset{0});
  }
  must(log->append_as_follower(joined({first, second}), seals));
  CHECK(log->end_offset() == Offset{2});
}

TEST_CASE_METHOD(Fixture, "readers of a cold segment wait together, for its index and then for its records") {
  append(25);
  commit();
  restart();

  const ReadRequest request{.from = Offset{14}, .max_bytes = 1 << 20};
  for (int wait = 0; wait < 2; ++wait) {
    int ready = 0;
    for (int reader = 0; reader < 2; ++reader) CHECK(must(log->read(request, [&] { ++ready; })).pending);
    CHECK(ready == 0);
    REQUIRE(world.run_until([&] { return ready == 2; }));
  }
  for (int reader = 0; reader < 2; ++reader) {
    const Read got = must(log->read(request, [] { FAIL("it was loaded"); }));
    CHECK(base_offsets(got) == Offsets{14, 15, 16, 17, 18, 19});
    CHECK(got.more);
  }
}

TEST_CASE_METHOD(Fixture, "a reader that comes back late gets its cold records, checked again") {
  append(25);
  commit();
  restart();
  read(0);  // It loads the index.
  const ReadRequest request{.from = Offset{4}, .max_bytes = 1 << 20};
  bool ready = false;
  CHECK(must(log->read(request, [&] { ready = true; })).pending);
  REQUIRE(world.run_until([&] { return ready; }));

  world.run_for(10s);
  flip_bit(segment_path(0), 7 * batch_size + 80);
  CHECK(base_offsets(must(log->read(request, [] { FAIL("it has waited once"); }))) == Offsets{4, 5, 6});
  CHECK(store->damaged().size() == 1);
}

TEST_CASE_METHOD(Fixture, "a quick reader does not take away what was warmed for a slow one") {
  append(45);
  commit();
  restart();
  read(0);
  const ReadRequest slow{.from = Offset{4}, .max_bytes = 1 << 20};
  CHECK(must(log->read(slow, [] {})).pending);
  for (int offset = 10; offset < 40; ++offset) read(offset);
  CHECK_FALSE(must(log->read(slow, [] {})).pending);
}

TEST_CASE_METHOD(Fixture, "a worker finds a shifted offset at rest while newer batches are uncommitted") {
  append(8);
  commit();
  restart();
  append(1);
  std::string content = files.read(segment_path(0));
  content.at(3 * batch_size + 7) = 2;  // In place of 3, which then seems to lie in a gap.
  files.write(segment_path(0), std::move(content));
  CHECK(code_of(try_read({.from = Offset{3}, .max_bytes = batch_size})) == ErrorCode::corrupt_message);
}

TEST_CASE_METHOD(Fixture, "what a worker checked for a short read does not vouch for a longer one") {
  append(25);
  commit();
  restart();
  flip_bit(segment_path(0), 7 * batch_size + 80);
  CHECK(base_offsets(read(4, UpTo::high_watermark, 2 * batch_size + 1)) == Offsets{4, 5});
  CHECK(store->damaged().empty());
  CHECK(base_offsets(read(4)) == Offsets{4, 5, 6});
  CHECK(store->damaged().size() == 1);
}

TEST_CASE_METHOD(Fixture, "records are found by time, in whatever order their timestamps came") {
  append(20);
  must(try_append({.records = 5, .time = 900, .codec = record::Codec::zstd}, 1));
  append(15, 2);
  commit();
  must(try_append({.time = 5000}, 2));
  if (GENERATE(false, true)) restart();

  CHECK(find(0) == TimedOffset{Offset{0}, Timestamp{0}, Epoch{0}});
  CHECK(find(131) == TimedOffset{Offset{14}, Timestamp{140}, Epoch{0}});
  CHECK(find(300) == TimedOffset{Offset{20}, Timestamp{900}, Epoch{1}});
  CHECK(find(902) == TimedOffset{Offset{22}, Timestamp{902}, Epoch{1}});
  CHECK(find(std::nullopt) == TimedOffset{Offset{24}, Timestamp{904}, Epoch{1}});
  CHECK_FALSE(find(905));
}

TEST_CASE_METHOD(Fixture, "a follower writes many batches at once, with their gaps") {
  const Bytes batches = joined({placed(make_batch(), 2), placed(make_batch(), 3), placed(make_batch(), 10, 1)});
  const auto changes = files.change_count();
  must(log->append_as_follower(batches));
  CHECK(files.change_count() == changes + 1);
  CHECK(files.read(segment_path(0)) == batches.view());
  commit();
  if (GENERATE(false, true)) restart();
  CHECK(log->end_offset() == Offset{11});
  CHECK(base_offsets(read(0)) == Offsets{2, 3, 10});
  CHECK(base_offsets(read(6)) == Offsets{10});

  // Further than an index entry can count.
  must(log->append_as_follower(placed(make_batch(), 5'000'000'000, 1)));
  append(5, 1);
  commit();
  restart();
  CHECK(base_offsets(read(11)) == Offsets{5'000'000'000});
}

TEST_CASE_METHOD(Fixture, "a follower refuses all that it was sent if any of it is wrong") {
  append(2, 3);
  const Bytes good = placed(make_batch(), 2, 3);
  Bytes flipped = placed(make_batch(), 3, 3);
  flipped.mutable_data()[80] ^= 1;
  for (const Bytes& bad : {flipped, placed(make_batch(), 2, 3), placed(make_batch(), 3, 2), good.slice(0, 70)}) {
    CHECK(code_of(log->append_as_follower(joined({good, bad}))) == ErrorCode::corrupt_message);
    CHECK(log->end_offset() == Offset{2});
  }
}

TEST_CASE_METHOD(Fixture,
                 "a retry of any of the last five batches gets its first answer, on any replica and after a restart") {
  const int history = GENERATE(0, 1, 2);
  for (int i = 0; i < 6; ++i) replicate(make_batch({.records = 2, .producer = stamp(7, 0, 2 * i)}));
  log->set_high_watermark(Offset{8});
  if (history == 1) restart();
  if (history == 2) crash_and_restart();

  for (int i = 1; i < 6; ++i) {
    const Appended again = must(try_append({.records = 2, .producer = stamp(7, 0, 2 * i)}));
    CHECK((again.duplicate && again.base_offset == Offset{2 * i} && again.end_offset == Offset{2 * i + 2}));
  }
  CHECK(code_of(try_append({.records = 2, .producer = stamp(7, 0, 0)})) == ErrorCode::out_of_order_sequence_number);
  CHECK(code_of(try_append({.producer = stamp(7, 0, 13)})) == ErrorCode::out_of_order_sequence_number);
  CHECK(must(try_append({.producer = stamp(7, 0, 12)})).base_offset == Offset{12});
}

TEST_CASE_METHOD(Fixture, "an unknown producer starts anywhere, sequences wrap, and a new epoch starts at 0") {
  CHECK_FALSE(log->producers().table().contains(ProducerId{7}));
  must(try_append({.records = 3, .producer = stamp(7, 1, std::numeric_limits<std::int32_t>::max() - 1)}));
  CHECK(log->producers().table().contains(ProducerId{7}));
  must(try_append({.producer = stamp(7, 1, 1)}));

  CHECK(code_of(try_append({.producer = stamp(7, 2, 2)})) == ErrorCode::out_of_order_sequence_number);
  must(try_append({.producer = stamp(7, 2, 0)}));
  CHECK(code_of(try_append({.producer = stamp(7, 1, 2)})) == ErrorCode::invalid_producer_epoch);
}

TEST_CASE_METHOD(Fixture, "a failed write leaves neither bytes nor producer state") {
  must(try_append({.producer = stamp(7, 0, 0)}));
  files.fail_appends();
  CHECK(code_of(try_append({.producer = stamp(7, 0, 1)})) == ErrorCode::kafka_storage_error);
  CHECK(files.read(segment_path(0)).size() == batch_size);

  files.repair();
  const Appended retried = must(try_append({.producer = stamp(7, 0, 1)}));
  CHECK((!retried.duplicate && retried.base_offset == Offset{1}));
}

TEST_CASE_METHOD(Fixture, "producers expire by the broker's clock, unless they have a transaction open") {
  must(try_append({.time = -1, .producer = stamp(7, 0, 0)}));
  must(try_append({.producer = stamp(8, 0, 0, true)}));
  commit();
  world.run_for(23h);
  restart();
  CHECK(log->producers().table().contains(ProducerId{7}));
  world.run_for(90min);
  CHECK_FALSE(log->producers().table().contains(ProducerId{7}));
  CHECK(log->producers().table().contains(ProducerId{8}));
}

TEST_CASE("of too many producers the longest silent are forgotten, unless they have a transaction open") {
  Producers producers;
  const auto limit = static_cast<std::int64_t>(Producers::max_producers);
  for (std::int64_t id = 0; id < 2 * limit; ++id) {
    const auto kind = id == 0 ? BatchInfo::Kind::transactional : BatchInfo::Kind::data;
    producers.apply({.base_offset = Offset{id}, .end_offset = Offset{id + 1}, .producer = ProducerId{id}, .kind = kind},
                    Timestamp{});
  }
  CHECK(producers.table().size() <= Producers::max_producers + 1);
  CHECK((producers.find(ProducerId{0}) && !producers.find(ProducerId{1}) &&
         producers.find(ProducerId{limit + limit / 4})));
}

TEST_CASE_METHOD(Fixture, "a transaction holds the last stable offset until its marker is committed") {
  append(1);
  must(try_append({.producer = stamp(7, 0, 0, true)}));
  append(1);
  commit();
  CHECK(log->last_stable_offset() == Offset{1});
  CHECK(base_offsets(read(0, UpTo::last_stable)) == Offsets{0});
  CHECK(code_of(try_append({.producer = stamp(7, 0, 1)})) == ErrorCode::invalid_txn_state);

  replicate(make_marker(7, true));
  // Also when the high watermark is so far behind that the marker has left the tail.
  config.segment_bytes = 1 << 20;
  log->configure(config);
  append(GENERATE(1, 5000));
  must(try_append({}));
  log->set_high_watermark(Offset{3});
  CHECK(log->last_stable_offset() == Offset{1});
  log->set_high_watermark(Offset{4});
  CHECK(log->last_stable_offset() == Offset{4});
}

TEST_CASE_METHOD(Fixture,
                 "a read lists the aborted transactions that it overlaps, though their markers come segments later") {
  replicate(make_batch({.producer = stamp(7, 0, 0, true)}));
  replicate(make_batch({.producer = stamp(8, 0, 0, true)}));
  replicate(make_marker(8, false));
  append(25);
  replicate(make_marker(7, false));
  append(1);
  commit();
  const int history = GENERATE(0, 1, 2);
  if (history > 0) must(close());
  if (history == 2) flip_bit(segment_path(0, ".txnindex"), 5);
  if (history > 0) must(start(true));

  const AbortedTransaction seven{ProducerId{7}, Offset{0}, Offset{28}, Offset{29}};
  const AbortedTransaction eight{ProducerId{8}, Offset{1}, Offset{2}, Offset{0}};
  CHECK(read(0, UpTo::last_stable).aborted == std::vector{seven, eight});
  CHECK(read(3, UpTo::last_stable).aborted == std::vector{seven});
  CHECK(read(0, UpTo::last_stable, batch_size).aborted == std::vector{seven});
  CHECK(read(29, UpTo::last_stable).aborted.empty());
  CHECK(read(0).aborted.empty());
}

TEST_CASE_METHOD(Fixture, "the end of an epoch is where the next one starts") {
  CHECK(log->end_of_epoch(Epoch{3}) == EpochEnd{Epoch{3}, Offset{0}});
  append(3, 2);
  append(2, 5);
  log->begin_epoch(Epoch{7});
  log->begin_epoch(Epoch{8});

  CHECK(log->end_of_epoch(Epoch{1}) == EpochEnd{Epoch{1}, Offset{0}});
  CHECK(log->end_of_epoch(Epoch{4}) == EpochEnd{Epoch{2}, Offset{3}});
  CHECK(log->end_of_epoch(Epoch{7}) == EpochEnd{Epoch{5}, Offset{5}});
  CHECK(log->end_of_epoch(Epoch{8}) == EpochEnd{Epoch{8}, Offset{5}});
  CHECK((log->epoch_at(Offset{2}) == Epoch{2} && log->epoch_at(Offset{3}) == Epoch{5}));
  CHECK((log->epoch_at(Offset{5}) == Epoch{8} && log->last_batch_epoch() == Epoch{5}));

  // Deposed before it wrote, it forgets its epoch though no byte is cut, and follows an earlier one.
  must(log->truncate_to(Offset{5}));
  CHECK(log->end_of_epoch(Epoch{8}) == EpochEnd{Epoch{5}, Offset{5}});
  replicate(make_batch(), 6);
  CHECK(log->end_of_epoch(Epoch{8}) == EpochEnd{Epoch{6}, Offset{6}});
}

TEST_CASE_METHOD(Fixture,
                 "truncation rewinds epochs, producers and transactions, on either side of the high watermark") {
  replicate(make_batch({.producer = stamp(7, 0, 0, true)}), 1);
  append(12, 1);
  replicate(make_batch({.records = 3, .producer = stamp(7, 0, 1, true)}), 2);
  replicate(make_marker(7, false, 1), 2);
  replicate(make_batch({.producer = stamp(8, 0, 0)}), 3);
  append(20, 3);
  log->set_high_watermark(Offset{GENERATE(5, 13, 18, 38)});
  settle();

  must(log->truncate_to(Offset{15}));
  if (GENERATE(false, true)) crash_and_restart();
  CHECK(log->end_offset() == Offset{13});
  CHECK(log->high_watermark() <= Offset{13});
  CHECK(log->last_batch_epoch() == Epoch{1});
  CHECK_FALSE(log->producers().table().contains(ProducerId{8}));
  CHECK(read_all().size() == 13 * batch_size);
  CHECK(must(try_append({.producer = stamp(7, 0, 1, true)}, 4)).base_offset == Offset{13});
  commit();
  CHECK(log->last_stable_offset() == Offset{0});
  replicate(make_marker(7, true), 4);
  commit();
  CHECK(read(0, UpTo::last_stable).aborted.empty());
}

TEST_CASE_METHOD(Fixture, "an ordinary truncation is one call to the disk") {
  append(18);
  log->set_high_watermark(Offset{12});
  settle();
  const auto changes = files.change_count();
  must(log->truncate_to(Offset{15}));
  CHECK(files.change_count() == changes + 1);
}

TEST_CASE_METHOD(Fixture, "until a truncation is synced the segment grows, but not past what its index can count") {
  append(8);
  must(log->truncate_to(Offset{5}));
  append(10);
  CHECK(files.read(segment_path(0)).size() == 15 * batch_size);

  const Bytes distant = placed(make_batch(), 5'000'000'000);
  CHECK(code_of(log->append_as_follower(distant)) == ErrorCode::kafka_storage_error);
  settle();
  must(log->append_as_follower(distant));
  CHECK(files.read(segment_path(15)) == distant.view());
}

TEST_CASE_METHOD(Fixture, "a reset empties the log and moves all its offsets, durably") {
  must(try_append({.producer = stamp(7, 0, 0)}));
  append(25);
  commit();
  settle();
  const Offset start{GENERATE(10, 500)};
  must(log->reset_to(start));
  if (GENERATE(false, true)) cut_power_and_restart();

  for (const Offset offset : {log->start_offset(), log->local_start_offset(), log->last_stable_offset(),
                              log->high_watermark(), log->synced_offset(), log->end_offset()}) {
    CHECK(offset == start);
  }
  CHECK((!log->producers().table().contains(ProducerId{7}) && !log->last_batch_epoch()));
  CHECK(code_of(try_read({.from = start - 1})) == ErrorCode::offset_out_of_range);
  append(1);
  CHECK(read_all().size() == batch_size);
}

TEST_CASE("a reset that runs out of room keeps its offsets in order, and the next start recovers") {
  for (std::uint64_t room = 0;; room += 8) {
    CAPTURE(room);
    Fixture f;
    f.append(25);
    f.commit();
    f.settle();
    f.files.room = room;
    if (f.log->reset_to(Offset{500})) break;
    CHECK((f.log->start_offset() <= f.log->high_watermark() && f.log->high_watermark() <= f.log->end_offset()));

    f.files.room.reset();
    f.crash_and_restart();
    must(f.log->reset_to(Offset{500}));
    f.append(1);
    CHECK(f.read_all().size() == batch_size);
  }
}

}  // namespace
}  // namespace klog::log
