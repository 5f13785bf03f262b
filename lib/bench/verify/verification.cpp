#include "bench/verify/verification.h"

#include <algorithm>

#include "base/units.h"
#include "bench/topic.h"
#include "bench/verify/survey.h"

namespace klog::bench {
namespace {

constexpr Duration look_interval = 10ms;

}  // namespace

Verification::Verification(VerifyPlan plan, client::Settings settings, VerifyObserver observer)
    : plan_{std::move(plan)},
      settings_{std::move(settings)},
      observer_{std::move(observer)},
      admin_{thread_, settings_} {
  settings_.auto_create_topics = false;
  settings_.read_committed = true;
  settings_.check_crcs = true;
  settings_.offset_reset = client::OffsetReset::earliest;
  settings_.transactional_id = settings_.group_instance_id = std::nullopt;
  // Under faults, members are dropped and commits fail as a matter of course.
  if (plan_.dev_cluster) settings_.on_warning = [](std::string_view) {};
  thread_.run([this] { run_id_ = thread_.runtime().random.next(); });
}

Result<VerifyReport> Verification::run() {
  if (plan_.dev_cluster) injector_ = KLOG_TRY(FaultInjector::of(*plan_.dev_cluster));
  report_.topic = topic_name(plan_.load, run_id_);
  const Result<client::TopicInfo> topic = find_or_create(admin_, plan_.load, report_.topic);
  if (!may_exist(topic)) return fail(topic.error());
  const Status completed = topic ? verify(*topic) : fail(topic.error());
  end_workload();
  const Status judged = judge(completed);
  const bool found = report_.verdict.findings.any();
  // Neither an interruption nor a refused plan leaves anything to look into.
  const bool suspect =
      !judged && judged.error().code != ErrorCode::cancelled && judged.error().code != ErrorCode::invalid_usage;
  clean_up(found || suspect);
  if (!judged && !found) return fail(judged.error());
  if (!judged) report_.cut_short = judged.error();
  return std::move(report_);
}

Status Verification::verify(const client::TopicInfo& topic) {
  report_.partitions = topic.partitions.size();
  report_.replicas = topic.partitions.front().replicas.size();
  KLOG_TRY(check_keeps_records(admin_, topic.name));
  if (injector_) KLOG_TRY(prepare_faults());

  client::Positions starts;
  const std::vector<client::Assignment> extent = KLOG_TRY(extent_of(admin_, topic));
  for (const client::Assignment& partition : extent) starts[partition.partition] = *partition.end;
  KLOG_TRY(admin_.set_group_positions(group_names(plan_, run_id_).front(), starts));

  const Promises promises{.replicated = settings_.acks == client::Acks::all, .idempotent = settings_.idempotent()};
  history_.emplace(topic.name, Stamper{run_id_, plan_.load.record_size},
                   Checker{plan_.load.producers, topic.partitions.size(), promises}, meter_);
  observer_.on_start();
  KLOG_TRY(drive_load());
  KLOG_TRY(drain(topic));
  return read_everything(topic, starts);
}

Status Verification::prepare_faults() {
  KLOG_TRY(injector_->heal());  // Waits for the new topic's replicas.
  report_.fault_kinds = KLOG_TRY(choose_faults(admin_, plan_, report_.topic, observer_));
  const Duration session_timeout = KLOG_TRY(find_session_timeout(admin_));
  schedule_.emplace(plan_.seed, report_.fault_kinds, Schedule::Shape{injector_->brokers(), session_timeout});
  return {};
}

Status Verification::drive_load() {
  meter_.begin("Writing", plan_.load.records, plan_.load.duration);
  start_ = std::chrono::steady_clock::now();
  thread_.run([this] {
    workload_.emplace(thread_.runtime(), plan_, settings_, *history_, run_id_);
    end_of_load_.emplace(thread_.runtime().clock);
    end_of_load_->after(plan_.load.duration.value_or(forever), [this] { workload_->stop_writing(); });
  });
  while (schedule_) {
    const Round round = schedule_->next();
    if (!load_outlasts(round.calm)) break;
    const Status inflicted = inflict_round(round);
    const Status healed = injector_->heal();
    note_duration();
    KLOG_TRY(healed);
    tell(std::nullopt);
    KLOG_TRY(inflicted);
  }
  load_outlasts(forever);
  thread_.run([this] { workload_->stop_writing(); });
  note_duration();
  if (injector_) KLOG_TRY(injector_->heal());  // For a broker that has crashed since the last round.
  thread_.resume();
  return stops_ > 1 ? fail(ErrorCode::cancelled, "interrupted") : Status{};
}

void Verification::note_duration() {
  report_.duration =
      std::min<Duration>(std::chrono::steady_clock::now() - start_, plan_.load.duration.value_or(forever));
}

Status Verification::inflict_round(const Round& round) {
  for (const Strike& strike : round.strikes) {
    const std::vector<std::string> warnings = KLOG_TRY(injector_->strike(strike));
    tell(strike);
    std::ranges::for_each(warnings, observer_.on_warning);
    if (!load_outlasts(strike.hold)) break;
  }
  return {};
}

// An interruption ends the load as well.
bool Verification::load_outlasts(Duration time) {
  const Result<bool> ended = await(time, [this] { return workload_->has_sent_all(); });
  return ended && !*ended;
}

void Verification::tell(std::optional<Strike> strike) {
  report_.faults.push_back({std::chrono::steady_clock::now() - start_, strike});
  observer_.on_fault(report_.faults.back());
}

// Has the producers hear of all their records and the group read them, and then ends the clients.
Status Verification::drain(const client::TopicInfo& topic) {
  const Duration patience = settings_.request_timeout + 2 * settings_.timeout;
  const bool settled = KLOG_TRY(await(patience, [this] { return workload_->has_settled(); }));
  if (!settled) return fail(stuck(fmt::format("the producers have not finished after {}", format_duration(patience))));

  const client::Positions ends = KLOG_TRY(mark_ends(topic));
  client::Positions reached;
  const auto has_caught_up = [&] {
    return plan_.consumers == 0 || std::ranges::all_of(ends, [&](const auto& end) {
             return reached.contains(end.first) && reached.at(end.first) >= end.second;
           });
  };
  bool damaged = false;  // The group cannot get past a damaged batch.
  while (!has_caught_up() && !damaged) {
    const bool moved = KLOG_TRY(await(patience + settings_.session_timeout, [&] {
      damaged = history_->checker().has_met_damage();
      return damaged || std::exchange(reached, history_->group_positions()) != history_->group_positions();
    }));
    if (!moved) return fail(stuck("the group has stopped short of the topic's end"));
  }
  thread_.run([this] { workload_->stop_reading(); });
  KLOG_TRY(await(settings_.timeout, [this] { return workload_->has_left_group(); }));
  end_workload();
  return {};
}

// Appends a record to each partition with acks=all. Whatever was written before is then below the high watermark or
// gone for good, which no end offset that a broker names can tell.
Result<client::Positions> Verification::mark_ends(const client::TopicInfo& topic) {
  client::Settings settings = settings_;
  settings.acks = client::Acks::all;
  settings.idempotence = false;  // So each answer has an offset.
  client::Positions ends;
  std::optional<Error> failure;
  {
    client::BlockingProducer producer{thread_, settings, [&](const client::Delivery& delivery) {
                                        if (delivery.error) failure = delivery.error;
                                        if (delivery.base_offset)
                                          ends[{topic.name, *delivery.partition}] = *delivery.base_offset + 1;
                                      }};
    for (const client::PartitionInfo& partition : topic.partitions)
      KLOG_TRY(producer.send(topic.name, {.value = "end", .partition = partition.id}));
    KLOG_TRY(producer.flush());
  }
  if (failure) return fail(failure->code, "the last read cannot begin: " + failure->cause, failure->fix);
  return ends;
}

Status Verification::read_everything(const client::TopicInfo& topic, const client::Positions& starts) {
  // The group may have read past the first marks.
  const client::Positions ends = KLOG_TRY(mark_ends(topic));
  std::vector<client::Assignment> extent;
  for (const auto& [partition, end] : ends) extent.push_back({partition, std::min(starts.at(partition), end), end});
  meter_.begin("Reading", offsets_in(extent), std::nullopt);

  client::Settings settings = settings_;
  settings.offset_reset = client::OffsetReset::fail;
  client::BlockingConsumer consumer{thread_, settings};
  consumer.assign(std::move(extent));
  // A late write can open a transaction, which its coordinator then has to time out.
  const Duration patience = settings_.transaction_timeout + settings_.timeout;
  while (!consumer.finished()) {
    const Result<std::optional<client::Fetched>> fetched = consumer.poll(patience);
    if (!fetched && fetched.error().code == ErrorCode::offset_out_of_range) {
      return fail(fetched.error().code, "the last read failed: " + fetched.error().cause,
                  "the topic's retention must outlast the run");
    }
    if (!fetched) {
      history_->failed_to_read(fetched.error());
      return fail(fetched.error());
    }
    if (*fetched) {
      history_->reread(**fetched);
      meter_.add((*fetched)->records.size());
    } else if (!consumer.finished()) {
      return fail(ErrorCode::request_timed_out, fmt::format("the last read is stuck for {}", format_duration(patience)),
                  "look for a transaction that hangs with 'klog txns list'");
    }
  }
  return {};
}

// Makes the verdict from as much of the history as there is.
Status Verification::judge(const Status& completed) {
  if (history_) {
    Checker& checker = history_->checker();
    report_.verdict = completed ? std::move(checker).finish() : std::move(checker).abandon();
  }
  Status surveyed;
  if (injector_) {
    surveyed = injector_->note_crashes();
    for (const std::string& crash : injector_->crashes())
      report_.verdict.findings.add(Anomaly::crashed, [&] { return crash; });
  }
  KLOG_TRY(completed);
  KLOG_TRY(surveyed);
  return report_.verdict.findings.any() ? Status{} : check_substance();
}

// A history in which nothing succeeded holds no anomaly, and proves nothing.
Status Verification::check_substance() const {
  const std::optional<Error>& error = history_->last_error();
  if (error && report_.verdict.records.acknowledged == 0)
    return fail(error->code, "no record was acknowledged: " + error->cause, error->fix);
  Status covered = check_coverage();
  if (covered || stops_ == 0) return covered;
  observer_.on_warning(covered.error().cause);  // Whoever ends the load early does not expect it all.
  return {};
}

// Whether the run has met all that its plan is about.
Status Verification::check_coverage() const {
  const std::string longer = "give it a longer --duration, or more --records";
  if (injector_ && report_.faults.empty())
    return fail(ErrorCode::request_timed_out, "the load ended before any fault struck", longer);
  if (!plan_.transactions || report_.verdict.transactions.committed > 0) return {};
  if (const std::optional<Error>& error = history_->last_error())
    return fail(error->code, "no transaction was committed: " + error->cause, error->fix);
  if (!injector_) return {};
  return fail(ErrorCode::request_timed_out, "the load ended before any transaction was committed", longer);
}

void Verification::end_workload() {
  thread_.run([this] {
    end_of_load_.reset();
    workload_.reset();
  });
}

void Verification::clean_up(bool keep_topic) {
  thread_.resume();
  // A group that cannot be deleted expires, and a cluster that fails once is not asked again.
  for (const std::string& group : group_names(plan_, run_id_)) {
    const Status deleted = admin_.delete_group(group);
    if (!deleted && deleted.error().code != ErrorCode::group_id_not_found) break;
  }
  if (plan_.load.topic) return;
  if (keep_topic || !remove_topic(admin_, report_.topic)) leftover_ = report_.topic;
}

Result<bool> Verification::await(Duration limit, const std::function<bool()>& condition) {
  const client::Deadline deadline{limit};
  while (true) {
    bool holds = false;
    thread_.run([&] { holds = condition(); });
    if (holds) return true;
    auto held = thread_.lock();
    KLOG_TRY(thread_.wait(held, [] { return false; }, std::min(deadline.left(), look_interval)));
    if (deadline.left() == Duration{}) return false;
  }
}

Error Verification::stuck(std::string_view what) {
  std::optional<Error> last;
  thread_.run([&] { last = history_->last_error(); });
  if (!last) return {ErrorCode::request_timed_out, std::string{what}};
  return {ErrorCode::request_timed_out, fmt::format("{}, and the last error was: {}", what, last->cause), last->fix};
}

}  // namespace klog::bench
