#include "tiered/downloads.h"

#include "base/crc32c.h"
#include "record/builder.h"
#include "sim/world/world.h"
#include "support/test.h"
#include "tiered/remote_read.h"

namespace klog::tiered {
namespace {

// Ten segments of a hundred chunks, each one batch of one record.
struct Archive final : ObjectStore {
  static constexpr int segments = 10, chunks = 100;

  Archive() {
    for (Offset next{}; raw(next) < segments * chunks;) {
      metadata::RemoteSegment& segment = tier.segments.emplace_back(metadata::Revision{raw(next)}, next);
      RemoteIndex index{.name = log.name_of(segment)};
      std::string& content = objects[index.name.batches()];
      for (; index.chunks.size() < chunks; next = successor(next)) {
        record::BatchBuilder builder;
        builder.append(Timestamp{1}, std::nullopt, std::string(930, 'x'));
        Bytes batch = builder.finish(record::Codec::none, {});
        record::stamp_position(batch, next, Epoch{0});
        index.chunks.push_back(
            {next + 1, content.size(), static_cast<std::uint32_t>(batch.size()), crc32c(batch.view())});
        content += batch.view();
      }
      segment.end = next;
      segment.size = content.size();
      objects[index.name.index()] = index.encode();
      indexes.push_back(std::make_shared<RemoteIndex>(std::move(index)));
    }
  }

  Result<Bytes> read(const std::string& key, std::optional<Range> range) override {
    ++requests;
    if (is_down) return fail(ErrorCode::store_unavailable, "it is down");
    if (!range) return Bytes{objects.at(key)};
    downloaded += range->length;
    return Bytes{objects.at(key).substr(range->position, range->length)};
  }
  Result<std::unique_ptr<Upload>> upload(const std::string&) override { return fail(ErrorCode::store_unavailable); }
  Result<Page> list(const std::string&, const std::string&) override { return fail(ErrorCode::store_unavailable); }
  Status remove(const Entry&) override { return fail(ErrorCode::store_unavailable); }
  void cancel() override {}

  metadata::Tier tier;
  RemoteLog log{.tier = tier, .end = Offset{segments * chunks}};
  std::map<std::string, std::string> objects;
  std::vector<Downloads::Index> indexes;
  std::size_t requests = 0, downloaded = 0;
  bool is_down = false;
};

struct Reading {
  static constexpr std::size_t capacity = 100'000;

  Result<log::Read> read(Offset from) {
    while (true) {
      bool ready = false;
      auto outcome = read_remote(downloads, archive->log, {.from = from, .max_bytes = 2500}, [&] { ready = true; });
      if (!outcome || !outcome->pending) return outcome;
      ++waits;
      REQUIRE(world.run_until([&] { return ready; }));
    }
  }

  std::size_t held() {
    std::size_t bytes = 0;
    for (const Downloads::Index& index : archive->indexes) {
      for (std::size_t number = 0; number < index->chunks.size(); ++number) {
        bytes += downloads.has_chunk(index, number) ? index->chunks[number].size : 0;
      }
    }
    return bytes;
  }

  sim::World world;
  std::shared_ptr<Archive> archive = std::make_shared<Archive>();
  Downloads downloads{world.host("one").runtime(), archive, capacity};
  int waits = 0;
};

}  // namespace

TEST_CASE_METHOD(Reading, "a backlog is read ahead in large requests, once, and in bounded memory") {
  for (Offset next{}; next < archive->log.end; world.run_for(20ms)) next = must(read(next)).next;
  CHECK(held() > capacity / 2);
  CHECK(held() <= capacity);
  CHECK(archive->downloaded == Archive::segments * archive->tier.segments.front().size);
  CHECK(archive->requests < 120);
  CHECK(waits == 2);
  world.run_for(2min);
  CHECK(held() == 0);
}

TEST_CASE_METHOD(Reading, "one read in the middle downloads no more than it asks for") {
  CHECK(must(read(Offset{550})).next == Offset{552});
  world.run_for(1s);
  CHECK(archive->downloaded <= 2500);
}

TEST_CASE_METHOD(Reading, "reads that wait behind a failed one fail with it, and are tried again later") {
  archive->is_down = true;
  int woken = 0;
  for (const metadata::RemoteSegment& segment : archive->tier.segments) {
    CHECK(must(read_remote(downloads, archive->log, {.from = segment.base, .max_bytes = 1}, [&] { ++woken; })).pending);
  }
  REQUIRE(world.run_until([&] { return woken == Archive::segments; }));
  CHECK(archive->requests == Downloads::width);
  CHECK(code_of(read(Offset{900})) == ErrorCode::store_unavailable);
  archive->is_down = false;
  world.run_for(1s);
  CHECK(code_of(read(Offset{900})) == ErrorCode::store_unavailable);  // Until the next try has succeeded.
  world.run_for(1s);
  CHECK(must(read(Offset{900})).next == Offset{902});
}

TEST_CASE("only the names that klog writes are taken for its own") {
  const SegmentName name{Uuid{1, 2}, {Uuid{3, 4}, PartitionId{5}}, metadata::Revision{67}, Offset{890}};
  CHECK(name.batches() == "v1/AAAAAAAAAAEAAAAAAAAAAg/AAAAAAAAAAMAAAAAAAAABA/5/00000000000000000890-67.log");
  CHECK(SegmentName::parse(name.batches()) == name);
  CHECK(SegmentName::parse(name.index()) == name);
  for (const std::string& other :
       {name.batches() + ".bak", "v2" + name.index().substr(2), std::string{"v1/a/b/c/d-e.log"}}) {
    CHECK_FALSE(SegmentName::parse(other));
  }
}

}  // namespace klog::tiered
