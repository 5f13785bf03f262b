#include "bench/benchmark.h"

#include <algorithm>
#include <list>

#include "base/strings.h"
#include "base/units.h"
#include "bench/topic.h"
#include "bench/writer.h"

namespace klog::bench {
namespace {

Instant monotonic_now() { return std::chrono::steady_clock::now(); }

void count_read(Tally& tally, const record::Record& record) {
  ++tally.records;
  if (record.value) tally.bytes += record.value->size();
}

// An interruption only ends a measurement early.
void count_failure(Tally& tally, const Error& error) {
  if (error.code == ErrorCode::cancelled) return;
  ++tally.errors;
  if (!tally.first_error) tally.first_error = error;
}

}  // namespace

// All the producers of a plan, which start when this is made.
class Benchmark::Writers {
 public:
  Writers(Benchmark& owner, const Plan& plan, const std::string& topic)
      : waiter_{owner.thread_}, running_{plan.producers} {
    for (std::size_t i = 0; i < plan.producers; ++i) {
      writers_.emplace_back(plan, owner.settings_, Writer::Share{topic, i, owner.run_id_, &owner.meter_});
    }
    owner.meter_.begin(plan.mode == Mode::consume ? "Filling" : "Writing", plan.records, plan.duration);
    start_ = monotonic_now();
    for (Writer& writer : writers_) {
      writer.start(start_, [this] {
        const auto held = waiter_.lock();
        --running_;
        waiter_.notify();
      });
    }
  }

  Instant start() const { return start_; }

  // Whether all have finished within `limit`, and before an interruption.
  bool await(Duration limit) {
    auto held = waiter_.lock();
    return waiter_.wait(held, [this] { return running_ == 0; }, limit) && running_ == 0;
  }

  Tally tally() {
    Tally sum;
    for (Writer& writer : writers_) {
      const Tally one = writer.tally();
      sum.records += one.records;
      sum.bytes += one.bytes;
      sum.errors += one.errors;
      if (!sum.first_error) sum.first_error = one.first_error;
      sum.latency.merge(one.latency);
    }
    return sum;
  }

 private:
  client::LoopThread& waiter_;
  std::size_t running_;  // Under the waiter's lock.
  Instant start_;
  std::list<Writer> writers_;
};

Benchmark::Benchmark(Plan plan, client::Settings settings)
    : plan_{std::move(plan)}, settings_{std::move(settings)}, admin_{thread_, settings_} {
  settings_.auto_create_topics = false;
  thread_.run([this] { run_id_ = thread_.runtime().random.next(); });
}

Result<Report> Benchmark::run() {
  Report report{.topic = topic_name(plan_, run_id_)};
  const Result<client::TopicInfo> topic = find_or_create(admin_, plan_, report.topic);
  if (!may_exist(topic)) return fail(topic.error());
  const Status measured = topic ? measure(*topic, report) : fail(topic.error());
  if (!plan_.topic) {
    thread_.resume();
    if (!remove_topic(admin_, report.topic)) leftover_ = report.topic;
  }
  KLOG_TRY(measured);
  return report;
}

Status Benchmark::measure(const client::TopicInfo& topic, Report& report) {
  report.partitions = topic.partitions.size();
  if (!topic.partitions.empty()) report.replicas = topic.partitions.front().replicas.size();
  if (plan_.mode == Mode::latency) return measure_round_trips(topic, report);
  if (plan_.mode == Mode::consume) return measure_reading(topic, report);
  measure_writing(plan_, report);
  return {};
}

void Benchmark::measure_writing(const Plan& plan, Report& report) {
  Writers writers{*this, plan, report.topic};
  writers.await(forever);
  report.duration = monotonic_now() - writers.start();
  report.tally = writers.tally();
}

Status Benchmark::measure_reading(const client::TopicInfo& topic, Report& report) {
  if (!plan_.topic) {
    Report filling{.topic = report.topic};
    measure_writing(plan_, filling);
    if (filling.tally.first_error) return fail(*filling.tally.first_error);
  }
  auto extent = KLOG_TRY(extent_of(admin_, topic));
  client::BlockingConsumer consumer{thread_, settings_};
  const Instant start = monotonic_now();
  const Instant end = start + plan_.duration.value_or(forever);
  const std::uint64_t limit = plan_.records.value_or(std::numeric_limits<std::uint64_t>::max());
  meter_.begin("Reading", std::min(limit, offsets_in(extent)), plan_.duration);
  consumer.assign(std::move(extent));
  if (consumer.finished()) {
    return fail(ErrorCode::not_found, fmt::format("topic {} has no records to read", quote(topic.name)),
                "fill it with `klog bench produce --topic`, or leave out --topic");
  }
  Tally& tally = report.tally;
  while (!consumer.finished() && tally.records < limit && monotonic_now() < end) {
    const auto fetched = consumer.poll(end - monotonic_now());
    if (!fetched) count_failure(tally, fetched.error());
    if (!fetched || !*fetched) break;
    meter_.add((*fetched)->records.size());
    for (const record::Record& record : (*fetched)->records) {
      if (tally.records < limit) count_read(tally, record);
    }
  }
  report.duration = monotonic_now() - start;
  return {};
}

Status Benchmark::measure_round_trips(const client::TopicInfo& topic, Report& report) {
  auto ends = KLOG_TRY(extent_of(admin_, topic));
  for (client::Assignment& assignment : ends) assignment = {assignment.partition, *assignment.end};
  client::BlockingConsumer consumer{thread_, settings_};
  consumer.assign(std::move(ends));

  Writers writers{*this, plan_, report.topic};
  Tally& tally = report.tally;
  std::optional<Tally> written;
  Instant last_arrival = writers.start();
  while (!written || tally.records < written->records) {
    const auto fetched = consumer.poll(50ms);
    const Instant now = monotonic_now();
    if (!fetched) {
      count_failure(tally, fetched.error());
      break;
    }
    if (*fetched) {
      for (const record::Record& record : (*fetched)->records) {
        const std::optional<Instant> intended = intended_send_of(record, run_id_);
        if (!intended) continue;
        count_read(tally, record);
        tally.latency.add(now - *intended);
        last_arrival = now;
      }
    }
    if (!written && writers.await({})) written = writers.tally();
    if (written && tally.records < written->records && now > last_arrival + settings_.timeout) {
      tally.errors = written->records - tally.records;
      tally.first_error = {
          ErrorCode::request_timed_out,
          format_count(static_cast<std::int64_t>(tally.errors), "record") + " never reached the consumer"};
      break;
    }
  }
  report.duration = last_arrival - writers.start();
  if (!written) written = writers.tally();
  tally.errors += written->errors;
  if (written->first_error) tally.first_error = written->first_error;
  return {};
}

}  // namespace klog::bench
