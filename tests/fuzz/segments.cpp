// Recovery of a partition. The input is a list of injuries to the files that a real Store left on a simulated disk.
#include "fuzz/target.h"
#include "log/names.h"
#include "log/store.h"
#include "record/builder.h"
#include "sim/world/world.h"

namespace klog::fuzz {
namespace {

using Files = std::map<std::string, std::string>;  // Content by path.

constexpr TopicId injured_topic{1, 1};
constexpr log::LogKey injured_key{injured_topic, PartitionId{0}};

class StoreOnDisk {
 public:
  explicit StoreOnDisk(const Files& files) {
    must(host_.runtime().disk.create_directory("data"));
    for (const auto& [path, content] : files) host_.files().write(path, content);
  }

  Result<log::Store*> open(bool stopped_cleanly) {
    store_.reset();
    log::StoreOptions options{.directory = "data", .stopped_cleanly = stopped_cleanly, .on_fatal = [](const Error&) {}};
    store_ = KLOG_TRY(log::Store::open(host_.runtime(), std::move(options)));
    return store_.get();
  }

  void close() {
    std::optional<Status> closed;
    store_->close([&](Status status) { closed = std::move(status); });
    KLOG_ASSERT(world_.run_until([&] { return closed.has_value(); }));
    must(*closed);
  }

  // Whether it got to the end. What it gets before any damage must be whole batches, in order.
  bool read_all(log::Log& log) {
    for (Offset next = log.local_start_offset(); next < log.end_offset();) {
      bool ready = false;
      const auto part = log.read({.from = next, .up_to = log::UpTo::end, .max_bytes = 1 << 20}, [&] { ready = true; });
      if (!accepted(part)) return false;
      if (part->pending) {
        KLOG_ASSERT(world_.run_until([&] { return ready; }));
        continue;
      }
      KLOG_ASSERT(part->next > next, part->next, next);
      const Bytes bytes = flat(part->batches);
      record::Batches read{bytes.view()};
      for (const record::BatchView batch : read) {
        KLOG_ASSERT(batch.crc_ok(), next);
        KLOG_ASSERT(batch.end_offset() > next, batch.end_offset(), next);
        next = batch.end_offset();
      }
      KLOG_ASSERT(read.rest().empty(), next);
      next = part->next;
    }
    return true;
  }

  void find_by_time(log::Log& log, Timestamp time) {
    bool done = false;
    log.find_by_time(time, [&](const auto& /*found*/) { done = true; });
    KLOG_ASSERT(world_.run_until([&] { return done; }));
  }

  Files files() {
    Files all;
    for (const std::string directory : {"data", "data/orders-0"}) {
      for (const Disk::Entry& entry : must(host_.runtime().disk.list(directory))) {
        const std::string path = log::join(directory, entry.name);
        if (!entry.is_directory) all[path] = host_.files().read(path);
      }
    }
    return all;
  }

 private:
  sim::World world_;
  sim::Host& host_ = world_.host("one");
  std::unique_ptr<log::Store> store_;
};

// Plain records, then a transaction of one batch.
void append_round(log::Log& log, std::int32_t round) {
  const ProducerId producer{round};
  const Timestamp time{1000 * round};
  const auto append = [&](Bytes batch) {
    must(log.append_as_leader(Epoch{round}, record::ValidBatch::own(std::move(batch))));
  };
  record::BatchBuilder builder;
  builder.append(time, "a", "1");
  builder.append(time, "b", "2");
  append(builder.finish());
  builder.append(time, "c", "3");
  append(builder.finish(record::Codec::none, {producer, ProducerEpoch{0}, 0, true}));
  append(record::build_marker(producer, ProducerEpoch{0}, {.commit = round % 2 == 1}, time));
}

// Several segments with all three indexes, a checkpoint, and batches after it.
Files write_healthy_files() {
  config::TopicConfig config;
  config.segment_bytes = 400;
  config.index_interval_bytes = 100;
  StoreOnDisk disk{{}};
  log::Log& log = *must(must(disk.open(false))->create(injured_topic, {"orders", PartitionId{0}}, config));
  for (std::int32_t round = 0; round < 3; ++round) append_round(log, round);
  log.set_high_watermark(log.end_offset());
  for (std::int32_t round = 3; round < 5; ++round) append_round(log, round);
  disk.close();
  return disk.files();
}

const Files& healthy_files() {
  static const Files files = write_healthy_files();
  return files;
}

// As if the writer had meant the batches as they are now.
void renew_crcs(std::string& segment) {
  for (const record::BatchView batch : record::Batches{segment}) {
    Bytes sealed = Bytes::copy_of(batch.bytes());
    record::seal(sealed);
    sealed.view().copy(segment.data() + (batch.bytes().data() - segment.data()), sealed.size());
  }
}

enum class Injury : std::uint8_t { overwrite, forge, cut, extend, remove, count };

// A byte for the file, one for the injury, two for the position, and a piece of new bytes.
void injure(Files& files, std::string_view& input) {
  const auto file = std::next(files.begin(), take_byte(input) % std::ssize(files));
  const auto injury = static_cast<Injury>(take_byte(input) % std::to_underlying(Injury::count));
  std::string& content = file->second;
  std::size_t position = take_byte(input);
  position = (position << 8 | take_byte(input)) % (content.size() + 1);
  const std::string_view bytes = take_piece(input);
  if (injury == Injury::overwrite || injury == Injury::forge) content.replace(position, bytes.size(), bytes);
  if (injury == Injury::forge) renew_crcs(content);
  if (injury == Injury::cut) content.resize(position);
  if (injury == Injury::extend) content += bytes;
  if (injury == Injury::remove) files.erase(file);
}

void check_recovered(StoreOnDisk& disk, log::Log& log) {
  KLOG_ASSERT(log.start_offset() <= log.last_stable_offset(), log.start_offset(), log.last_stable_offset());
  KLOG_ASSERT(log.last_stable_offset() <= log.high_watermark(), log.last_stable_offset(), log.high_watermark());
  KLOG_ASSERT(log.high_watermark() <= log.end_offset(), log.high_watermark(), log.end_offset());
  log.set_high_watermark(log.end_offset());
  disk.find_by_time(log, Timestamp{1500});
  disk.read_all(log);
}

// The first byte says whether the last stop was clean.
void run_segments(std::string_view input) {
  const bool stopped_cleanly = take_byte(input) % 2 == 1;
  Files files = healthy_files();
  while (!input.empty() && !files.empty()) injure(files, input);

  StoreOnDisk disk{files};
  const Result<log::Store*> opened = disk.open(stopped_cleanly);
  if (!accepted(opened)) return;
  log::Store& store = **opened;
  for (log::Log* log : store.logs()) check_recovered(disk, *log);
  if (!store.damaged().contains(injured_key) || !accepted(store.salvage(injured_key, Epoch{5}))) return;
  for (log::Log* log : store.logs()) KLOG_ASSERT(disk.read_all(*log));
}

Seeds segment_seeds() {
  Seeds seeds{byte_of(0), byte_of(1)};
  for (std::size_t file = 0; file < healthy_files().size(); ++file) {
    for (std::size_t injury = 0; injury < std::to_underlying(Injury::count); ++injury) {
      seeds.push_back(byte_of(file + injury) + byte_of(file) + byte_of(injury) + std::string{0, 26} + piece_of("x"));
    }
  }
  return seeds;
}

}  // namespace

const Target segments{"segments", run_segments, segment_seeds};

}  // namespace klog::fuzz
