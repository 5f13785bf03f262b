#include "bench/writer.h"

#include <algorithm>
#include <limits>

#include "base/endian.h"
#include "bench/letters.h"

namespace klog::bench {
namespace {

constexpr std::size_t burst_records = 512;
constexpr std::size_t burst_bytes = 256 << 10;
// More than a batch holds, so that no codec sees a value twice.
constexpr std::size_t text_size = 2 << 20;

}  // namespace

std::optional<Instant> intended_send_of(const record::Record& record, std::uint64_t run_id) {
  for (const auto& [key, value] : record.headers) {
    if (key != send_time_header || !value || value->size() != 16) continue;
    if (load_big<std::uint64_t>(value->data()) == run_id)
      return Instant{Duration{load_big<std::int64_t>(value->data() + 8)}};
  }
  return std::nullopt;
}

// The part that lives on the writer's loop. The plan's records are numbered, and the producers take turns at them.
class Writer::Load {
 public:
  Load(Runtime runtime, const Plan& plan, const client::Settings& settings, Share share)
      : clock_{runtime.clock},
        plan_{plan},
        share_{std::move(share)},
        next_{share_.index},
        burst_(std::clamp<std::size_t>(burst_bytes / (plan.record_size + 1), 1, burst_records)),
        parts_(burst_.size()),
        producer_{runtime, settings, [this](const client::Delivery& delivery) { count(delivery); }} {
    append_random_letters(text_, text_size + plan.record_size, runtime.random);
    producer_.count_partitions(share_.topic, [](const auto&) {});  // Connects before the clock starts.
  }

  void start(Instant start, Callback<> done) {
    start_ = start;
    done_ = std::move(done);
    send_burst();
  }
  const Tally& tally() const { return tally_; }

 private:
  // What one record of a burst points into.
  struct Parts {
    char key[24];
    char send_time[16];
    record::Header header;
  };

  Instant intended(Instant now) const {
    if (!plan_.rate) return now;
    return start_ +
           Duration{static_cast<std::int64_t>(1e9 * static_cast<double>(next_) / static_cast<double>(*plan_.rate))};
  }

  bool has_more(Instant now) const {
    return tally_.errors == 0 && next_ < plan_.records.value_or(std::numeric_limits<std::uint64_t>::max()) &&
           std::max(now, intended(now)) < start_ + plan_.duration.value_or(forever);
  }

  void send_burst() {
    const Instant now = clock_.now();
    std::size_t size = 0;
    for (; size < burst_.size() && has_more(now) && intended(now) <= now; ++size, next_ += plan_.producers) {
      make_record(burst_[size], parts_[size], intended(now));
    }
    producer_.send(share_.topic, {burst_.data(), size});
    if (!has_more(now)) return producer_.flush(std::move(done_));
    if (!producer_.has_room()) return producer_.await_room([this] { send_burst(); });
    timer_.at(intended(now), [this] { send_burst(); });
  }

  void make_record(client::OutgoingRecord& record, Parts& parts, Instant intended) {
    record.token = static_cast<std::uint64_t>((intended - start_).count());
    record.value = std::string_view{text_}.substr(text_position_, plan_.record_size);
    text_position_ = (text_position_ + plan_.record_size) % text_size;
    if (plan_.keys > 0)
      record.key = std::string_view{parts.key, fmt::format_to(parts.key, "key-{}", next_ % plan_.keys)};
    if (plan_.mode != Mode::latency) return;
    store_big(parts.send_time, share_.run_id);
    store_big(parts.send_time + 8, intended.time_since_epoch().count());
    parts.header = {send_time_header, std::string_view{parts.send_time, sizeof parts.send_time}};
    record.headers = {&parts.header, 1};
  }

  void count(const client::Delivery& delivery) {
    if (delivery.error) {
      tally_.errors += delivery.tokens.size();
      if (!tally_.first_error) tally_.first_error = delivery.error;
      return;
    }
    share_.meter->add(delivery.tokens.size());
    tally_.records += delivery.tokens.size();
    tally_.bytes += delivery.tokens.size() * plan_.record_size;
    const Duration elapsed = clock_.now() - start_;
    for (const std::uint64_t token : delivery.tokens)
      tally_.latency.add(elapsed - Duration{static_cast<std::int64_t>(token)});
  }

  Clock& clock_;
  Plan plan_;
  Share share_;
  std::string text_;
  std::size_t text_position_ = 0;
  std::uint64_t next_;
  std::vector<client::OutgoingRecord> burst_;
  std::vector<Parts> parts_;
  Instant start_;
  Callback<> done_;
  Tally tally_;
  Timer timer_{clock_};
  client::Producer producer_;
};

Writer::Writer(const Plan& plan, const client::Settings& settings, Share share) {
  thread_.run([&] { load_ = std::make_unique<Load>(thread_.runtime(), plan, settings, std::move(share)); });
}

Writer::~Writer() {
  thread_.run([this] { load_.reset(); });
}

void Writer::start(Instant start, Callback<> done) {
  thread_.post([this, start, done = std::move(done)]() mutable { load_->start(start, std::move(done)); });
}

Tally Writer::tally() {
  Tally tally;
  thread_.run([&] { tally = load_->tally(); });
  return tally;
}

}  // namespace klog::bench
