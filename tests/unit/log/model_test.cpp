// Random histories of appends, commits, truncations, syncs, crashes and power cuts, held against a list of batches.
#include <map>
#include <ranges>

#include "fixture.h"

namespace klog::log {
namespace {

using History = std::vector<Bytes>;

record::BatchView view_of(const Bytes& batch) { return record::BatchView{batch.data()}; }

class ModelRun : Fixture {
 public:
  explicit ModelRun(std::uint64_t seed) : Fixture{seed}, random_{seed} {
    config.segment_bytes = random_.between(300, 6000);
    config.index_interval_bytes = random_.between(0, 500);
    tune = [this](StoreOptions& options) {
      options.checkpoint_interval = options.high_watermark_interval = 20ms;
      options.max_open_files = 1 + random_.below(3);
      options.max_index_bytes = random_.below(200);
      options.max_tail_bytes = random_.below(2000);
    };
    restart();
  }

  void step() {
    const std::size_t choice = random_.below(100);
    if (choice < 35) return produce();
    if (choice < 45) return follow();
    if (choice < 58) return log->set_high_watermark(pick_offset(log->high_watermark()));
    if (choice < 62) return truncate(pick_offset(log->high_watermark()));
    if (choice < 63) return truncate(pick_offset(log->start_offset()));
    if (choice < 68) return log->sync([] {});
    if (choice < 80) return world.run_for(world.between(0ms, random_.one_in(5) ? 50ms : 3ms));
    if (choice < 95) return check_read();
    if (choice < 96) return stop_cleanly();
    die();
  }

  void check_all() {
    REQUIRE(fatal_errors.empty());
    REQUIRE((read_all() == joined(batches_).view()));
    REQUIRE(log->end_offset() == end());
    REQUIRE(log->last_stable_offset() == transactions().stable);
    for (const Bytes& bytes : batches_) {
      REQUIRE(log->epoch_at(view_of(bytes).base_offset()) == view_of(bytes).leader_epoch());
    }
    for (std::int64_t id = 0; id < producer_count; ++id) check_producer(id);
    check_time_search(random_.between(0, 1000));
  }

  int losses = 0;

 private:
  static constexpr std::int64_t producer_count = 4;  // Those with odd ids use transactions.

  struct Transactions {
    Offset stable{};
    std::vector<std::pair<Offset, Offset>> aborted;
  };

  Offset end() const { return batches_.empty() ? Offset{0} : view_of(batches_.back()).end_offset(); }

  // The end of some batch, and more often of a late one.
  Offset pick_offset(Offset lowest) {
    Offset offset = end();
    for (auto batch = batches_.rbegin(); batch != batches_.rend() && !random_.one_in(4); ++batch) {
      offset = batch + 1 == batches_.rend() ? Offset{0} : view_of(batch[1]).end_offset();
    }
    return std::max(offset, lowest);
  }

  std::optional<record::BatchView> last_batch_of(std::int64_t producer, bool or_marker = false) const {
    for (const auto& batch : std::views::reverse(batches_)) {
      const record::BatchView view = view_of(batch);
      if (view.producer_id() == ProducerId{producer} && (or_marker || !view.is_control())) return view;
    }
    return std::nullopt;
  }

  Bytes random_batch() {
    BatchShape shape{.records = static_cast<int>(random_.between(1, 3)),
                     .value_size = random_.below(random_.one_in(8) ? 400 : 20),
                     .time = random_.between(0, 1000),
                     .fill = static_cast<char>(random_.next())};
    if (const std::int64_t id = random_.between(-2, producer_count - 1); id >= 0) {
      const auto last = last_batch_of(id);
      shape.producer = stamp(id, 0, last ? last->base_sequence() + last->record_count() : 0, id % 2 == 1);
    }
    return make_batch(shape);
  }

  void produce() {
    const Bytes batch = random_batch();
    batches_.push_back(batch);  // Which the log stamps in place.
    const auto appended = log->append_as_leader(Epoch{epoch_}, must(record::validate(batch, {})));
    if (host.running()) REQUIRE_FALSE(must(appended).duplicate);
  }

  void follow() {
    History sent;
    for (std::size_t count = 1 + random_.below(6); count > 0; --count) {
      const Bytes batch =
          random_.one_in(3) ? make_marker(random_.one_in(2) ? 1 : 3, random_.one_in(2)) : random_batch();
      epoch_ += random_.one_in(10);
      sent.push_back(placed(batch, raw(end()) + (random_.one_in(10) ? 5 : 0), epoch_));
      batches_.push_back(sent.back());
    }
    const Status appended = log->append_as_follower(joined(sent));
    if (host.running()) must(appended);
  }

  void truncate(Offset offset) {
    former_.push_back(batches_);
    while (end() > offset) batches_.pop_back();
    ++epoch_;
    const Status truncated = log->truncate_to(offset);
    if (host.running()) must(truncated);
  }

  void stop_cleanly() {
    const Offset high_watermark = log->high_watermark();
    must(close());
    host.cut_power();
    must(start(true));
    former_.clear();
    REQUIRE(log->high_watermark() == high_watermark);
    check_all();
  }

  // Between two calls to the disk, in the middle of whatever is going on.
  void die() {
    files.crash_after(random_.below(12));
    Offset durable{};
    for (int i = 0; i < 6 && host.running(); ++i) {
      if (random_.one_in(3)) random_.one_in(2) ? produce() : follow();
      if (host.running() && random_.one_in(4)) truncate(pick_offset(log->start_offset()));
      if (host.running()) world.run_for(1ms);
      durable = std::min(log->synced_offset(), end());
    }
    files.crash_after(std::nullopt);
    if (random_.one_in(3)) {
      if (host.running()) host.crash();
    } else {
      losses += host.cut_power();
    }
    fatal_errors.clear();
    must(start(false));
    adopt_survivors(durable);
    check_all();
  }

  // The log must be a prefix of itself, now or before a truncation that the fault undid, and have what was synced.
  void adopt_survivors(Offset durable) {
    const std::string survivors = read_all();
    former_.push_back(batches_);
    History kept = batches_;
    std::erase_if(kept, [&](const Bytes& batch) { return view_of(batch).end_offset() > durable; });
    REQUIRE(survivors.starts_with(joined(kept).view()));

    const auto source =
        std::ranges::find_if(former_, [&](const History& h) { return joined(h).view().starts_with(survivors); });
    REQUIRE(source != former_.end());
    batches_ = *source;
    while (end() > log->end_offset()) batches_.pop_back();
    ++epoch_;
  }

  Transactions transactions() const {
    Transactions found{.stable = log->high_watermark()};
    std::map<ProducerId, Offset> open;
    for (const Bytes& bytes : batches_) {
      const record::BatchView batch = view_of(bytes);
      if (batch.end_offset() > log->high_watermark() || !batch.is_transactional()) continue;
      const auto marker = record::read_marker(batch);
      if (!marker) {
        open.try_emplace(batch.producer_id(), batch.base_offset());
      } else if (const auto ended = open.extract(batch.producer_id()); ended && !marker->commit) {
        found.aborted.emplace_back(ended.mapped(), batch.base_offset());
      }
    }
    for (const auto& [producer, first] : open) found.stable = std::min(found.stable, first);
    std::ranges::sort(found.aborted);
    return found;
  }

  void check_producer(std::int64_t id) {
    REQUIRE(log->producers().table().contains(ProducerId{id}) == last_batch_of(id, true).has_value());
    const auto last = last_batch_of(id);
    if (!last) return;
    const Appended retry =
        must(log->append_as_leader(Epoch{epoch_}, must(record::validate(Bytes::copy_of(last->bytes()), {}))));
    REQUIRE((retry.duplicate && retry.base_offset == last->base_offset()));
  }

  void check_time_search(std::int64_t time) {
    std::optional<Offset> expected;
    for (const Bytes& bytes : batches_) {
      const record::BatchView batch = view_of(bytes);
      if (batch.end_offset() > log->high_watermark() || raw(batch.max_timestamp()) < time) continue;
      expected = batch.base_offset() + std::max<std::int64_t>(0, time - raw(batch.base_timestamp()));
      break;
    }
    const auto found = find(time);
    REQUIRE((found ? std::optional{found->offset} : std::nullopt) == expected);
  }

  void check_read() {
    const ReadRequest request{.from = Offset{random_.between(0, raw(end()))},
                              .up_to = static_cast<UpTo>(random_.below(3)),
                              .max_bytes = random_.below(3000),
                              .at_least_one = random_.one_in(2)};
    const Read got = must(try_read(request));
    Transactions expected = transactions();
    const Offset limit = std::array{log->high_watermark(), expected.stable, end()}[std::to_underlying(request.up_to)];

    History given, left;
    for (const Bytes& batch : batches_) {
      const Offset batch_end = view_of(batch).end_offset();
      if (batch_end > request.from && batch_end <= limit) (batch_end <= got.next ? given : left).push_back(batch);
    }
    REQUIRE((must(got.batches.flatten()) == joined(given)));
    REQUIRE(got.next == (given.empty() ? request.from : view_of(given.back()).end_offset()));
    REQUIRE((got.batches.size() <= request.max_bytes || (request.at_least_one && given.size() == 1)));
    if (!left.empty()) {
      const bool would_fit =
          got.batches.size() + left[0].size() <= request.max_bytes || (request.at_least_one && given.empty());
      REQUIRE((got.more && (!would_fit || files.exists(segment_path(raw(got.next))))));
    }

    std::erase_if(expected.aborted, [&](const auto& range) {
      return request.up_to != UpTo::last_stable || given.empty() || range.first >= got.next ||
             range.second < request.from;
    });
    std::vector<std::pair<Offset, Offset>> aborted;
    for (const AbortedTransaction& entry : got.aborted) aborted.emplace_back(entry.first_offset, entry.marker_offset);
    REQUIRE(aborted == expected.aborted);
  }

  Random random_;
  History batches_;
  std::vector<History> former_;  // What it was before each truncation since the last clean stop.
  std::int32_t epoch_ = 0;
};

TEST_CASE("a log agrees with a list of its batches through truncations, crashes and power cuts") {
  int losses = 0;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    ModelRun run{seed};
    for (int step = 0; step < 300; ++step) run.step();
    run.check_all();
    losses += run.losses;
  }
  CHECK(losses > 100);
}

}  // namespace
}  // namespace klog::log
