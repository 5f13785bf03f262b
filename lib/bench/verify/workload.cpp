#include "bench/verify/workload.h"

#include <algorithm>

namespace klog::bench {

std::vector<std::string> group_names(const VerifyPlan& plan, std::uint64_t run_id) {
  std::vector<std::string> names{fmt::format("klog-bench-{:016x}", run_id)};
  for (std::size_t index = 0; index < plan.load.producers; ++index) {
    if (plan.is_transactional(index)) names.push_back(fmt::format("{}-{}", names.front(), index));
  }
  return names;
}

Workload::Workload(Runtime runtime, const VerifyPlan& plan, client::Settings settings, History& history,
                   std::uint64_t run_id) {
  const std::vector<std::string> groups = group_names(plan, run_id);
  const std::size_t producers = plan.load.producers;
  const std::uint64_t records = plan.load.records.value_or(Checker::max_records);
  const double rate = static_cast<double>(*plan.load.rate) / static_cast<double>(producers);
  Random seeds{~plan.seed};

  settings.group_id = groups.front();
  for (std::size_t i = 0; i < plan.consumers; ++i) readers_.emplace_back(runtime, settings, history, seeds.next());
  for (std::size_t index = 0; index < producers; ++index) {
    const Pace pace{runtime.clock.now(), rate, records / producers + (index < records % producers ? 1 : 0)};
    if (plan.is_transactional(index)) {
      client::Settings own = settings;
      own.transactional_id = own.group_id = groups[1 + transactional_.size()];
      transactional_.emplace_back(runtime, std::move(own), history, index, pace, seeds.next());
    } else {
      plain_.emplace_back(runtime, settings, history, index, pace);
    }
  }
}

void Workload::stop_writing() {
  std::ranges::for_each(plain_, &PlainSource::stop);
  std::ranges::for_each(transactional_, &TransactionSource::stop);
}

bool Workload::has_sent_all() const {
  return std::ranges::all_of(plain_, &PlainSource::exhausted) &&
         std::ranges::all_of(transactional_, &TransactionSource::exhausted);
}

bool Workload::has_settled() const {
  return std::ranges::all_of(plain_, &PlainSource::settled) &&
         std::ranges::all_of(transactional_, &TransactionSource::settled);
}

void Workload::stop_reading() { std::ranges::for_each(readers_, &GroupReader::stop); }

bool Workload::has_left_group() const { return std::ranges::all_of(readers_, &GroupReader::has_left); }

}  // namespace klog::bench
