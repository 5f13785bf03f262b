// A Store on a simulated disk, with one partition and shorthand for writing to it and reading it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "log/names.h"
#include "log/store.h"
#include "record/builder.h"
#include "sim/world/world.h"
#include "support/test.h"

namespace klog::log {

using Catch::Contains;

inline constexpr TopicId orders_id{1, 1};
inline const TopicPartition orders{"orders", PartitionId{0}};

struct BatchShape {
  int records = 1;
  std::size_t value_size = 30;
  std::int64_t time = 1000;  // Of the first record. Each one after it is a millisecond later.
  record::ProducerStamp producer;
  record::Codec codec = record::Codec::none;
  char fill = 'v';
};

// With the default shape, it has exactly this size.
inline constexpr std::size_t batch_size = 100;

inline Bytes make_batch(const BatchShape& shape = {}) {
  record::BatchBuilder builder;
  for (int i = 0; i < shape.records; ++i) {
    builder.append(Timestamp{shape.time + i}, "ky", std::string(shape.value_size, shape.fill));
  }
  return builder.finish(shape.codec, shape.producer);
}

inline record::ProducerStamp stamp(std::int64_t id, std::int16_t epoch, std::int32_t sequence,
                                   bool transactional = false) {
  return {ProducerId{id}, ProducerEpoch{epoch}, sequence, transactional};
}

inline Bytes make_marker(std::int64_t producer, bool commit, std::int16_t epoch = 0) {
  return record::build_marker(ProducerId{producer}, ProducerEpoch{epoch}, {.commit = commit}, Timestamp{1000});
}

// As a leader would have stored it.
inline Bytes placed(Bytes batch, std::int64_t offset, std::int32_t epoch = 0) {
  record::stamp_position(batch, Offset{offset}, Epoch{epoch});
  return batch;
}

inline Bytes joined(const std::vector<Bytes>& batches) {
  std::string all;
  for (const Bytes& batch : batches) all += batch.view();
  return Bytes{std::move(all)};
}

inline std::vector<std::int64_t> base_offsets(const Read& read) {
  const Bytes bytes = must(read.batches.flatten());
  std::vector<std::int64_t> offsets;
  record::Batches batches{bytes.view()};
  for (const record::BatchView batch : batches) offsets.push_back(raw(batch.base_offset()));
  REQUIRE(batches.rest().empty());
  return offsets;
}

inline std::string segment_path(std::int64_t base, std::string_view suffix = log_suffix) {
  return "data/orders-0/" + segment_file_name(Offset{base}, suffix);
}

class Fixture {
 public:
  explicit Fixture(std::uint64_t seed = 1) : world{seed} {
    config.segment_bytes = 10 * batch_size;
    config.index_interval_bytes = 2 * batch_size;
    must(host.runtime().disk.create_directory("data"));
    files.sync_all();
    must(start(false));
  }

  // Opens the Store, and creates the partition if it is not there.
  Status start(bool stopped_cleanly) {
    store.reset();
    log = nullptr;
    StoreOptions options{.directory = "data",
                         .stopped_cleanly = stopped_cleanly,
                         .on_fatal = [this](const Error& error) { fatal_errors.push_back(error); }};
    if (tune) tune(options);
    store = KLOG_TRY(Store::open(host.runtime(), std::move(options)));
    log = store->find(orders_id, orders.partition);
    if (!store->damaged().empty()) return fail(store->damaged().begin()->second.error);
    if (!log) log = KLOG_TRY(store->create(orders_id, orders, config));
    log->configure(config);
    return {};
  }
  Status close() {
    std::optional<Status> closed;
    store->close([&](Status status) { closed = std::move(status); });
    REQUIRE(world.run_until([&] { return closed.has_value(); }));
    return *closed;
  }
  void restart() {
    must(close());
    must(start(true));
  }
  void crash_and_restart() {
    host.crash();
    must(start(false));
  }
  void cut_power_and_restart(sim::Loss loss = sim::Loss::everything) {
    host.cut_power(loss);
    must(start(false));
  }
  // Long enough for workers to finish, and too short for any periodic chore.
  void settle() { world.run_for(500ms); }

  Result<Appended> try_append(const BatchShape& shape, std::int32_t epoch = 0) {
    return log->append_as_leader(Epoch{epoch}, must(record::validate(make_batch(shape), {})));
  }
  // Batches of one record, whose timestamps are ten times their offsets.
  void append(int count, std::int32_t epoch = 0) {
    for (int i = 0; i < count; ++i) must(try_append({.time = 10 * raw(log->end_offset())}, epoch));
  }
  void replicate(Bytes batch, std::int32_t epoch = 0) {
    must(log->append_as_follower(placed(std::move(batch), raw(log->end_offset()), epoch)));
  }
  void commit() { log->set_high_watermark(log->end_offset()); }
  void sync() {
    bool done = false;
    log->sync([&] { done = true; });
    REQUIRE(world.run_until([&] { return done; }));
  }

  // Waits for the index if it must.
  Result<Read> try_read(const ReadRequest& request) {
    while (true) {
      bool ready = false;
      auto result = log->read(request, [&] { ready = true; });
      if (!result || !result->pending) return result;
      REQUIRE(world.run_until([&] { return ready; }));
    }
  }
  Read read(std::int64_t from, UpTo up_to = UpTo::high_watermark, std::size_t max_bytes = 1 << 20) {
    return must(try_read({.from = Offset{from}, .up_to = up_to, .max_bytes = max_bytes}));
  }
  std::string read_all() {
    std::string all;
    for (Offset next = log->start_offset(); next < log->end_offset();) {
      const Read part = read(raw(next), UpTo::end);
      REQUIRE(part.next > next);
      all += must(part.batches.flatten()).view();
      next = part.next;
    }
    return all;
  }
  // With no time, the record of the largest timestamp.
  std::optional<TimedOffset> find(std::optional<std::int64_t> time) {
    std::optional<Result<std::optional<TimedOffset>>> found;
    const auto done = [&](auto result) { found = std::move(result); };
    time ? log->find_by_time(Timestamp{*time}, done) : log->find_largest_timestamp(done);
    REQUIRE_FALSE(found.has_value());
    REQUIRE(world.run_until([&] { return found.has_value(); }));
    return must(*found);
  }

  std::vector<std::string> names_in(const std::string& directory) {
    std::vector<std::string> names;
    for (const Disk::Entry& entry : must(host.runtime().disk.list(directory))) names.push_back(entry.name);
    return names;
  }
  void flip_bit(const std::string& path, std::size_t position) {
    std::string content = files.read(path);
    content.at(position) ^= 0x10;
    files.write(path, std::move(content));
  }

  sim::World world;
  sim::Host& host = world.host("one");
  sim::FileSystem& files = host.files();
  config::TopicConfig config;
  Callback<StoreOptions&> tune;
  std::vector<Error> fatal_errors;
  std::unique_ptr<Store> store;
  Log* log = nullptr;
};

using Offsets = std::vector<std::int64_t>;

}  // namespace klog::log
