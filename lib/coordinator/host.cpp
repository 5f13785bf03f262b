#include "coordinator/host.h"

#include "coordinator/placement.h"

namespace klog::coordinator {
namespace {

constexpr Duration longest_parking = 500ms;
constexpr std::size_t max_parked = 10'000;

}  // namespace

void Host::follow(const metadata::Changes& changes) {
  std::erase_if(tenures_, [](const auto& entry) { return entry.second.is_over(); });
  const metadata::Topic* ours = topic();
  if (ours == nullptr) return;
  const auto changed = changes.partitions.lower_bound({ours->id, PartitionId{0}});
  if (changes.everything || (changed != changes.partitions.end() && changed->topic == ours->id)) {
    for (std::int32_t index = 0; index < std::ssize(ours->partitions); ++index) take_up({ours->id, PartitionId{index}});
  }
  retry_parked();
}

void Host::take_up(metadata::PartitionKey key) {
  std::shared_ptr<replication::Partition> partition = parts_.replicas.find(key);
  if (!partition || !partition->leads()) return;
  tenures_.try_emplace(key.partition, parts_.runtime, parts_.control, std::move(partition), parts_.commit_timeout,
                       parts_.make_machine, [this] { retry_parked(); });
}

Result<Machine*> Host::find(std::string_view key) const {
  const metadata::Topic* ours = topic();
  if (ours == nullptr || parts_.replicas.is_cut_off()) return fail(ErrorCode::not_coordinator);
  const auto found = tenures_.find(partition_for(key, ours->partitions.size()));
  if (found == tenures_.end() || found->second.is_over()) return fail(ErrorCode::not_coordinator);
  if (found->second.machine() == nullptr) return fail(ErrorCode::coordinator_load_in_progress);
  return found->second.machine();
}

// The broker that created the topic and sent the client here may have heard of it before this one.
bool Host::is_worth_a_wait(const Result<Machine*>& found) const {
  return !found && (found.error().code == ErrorCode::coordinator_load_in_progress || topic() == nullptr);
}

void Host::with_machine(std::string_view key, Callback<Result<Machine*>> use) {
  Result<Machine*> found = find(key);
  if (!is_worth_a_wait(found) || parked_.size() >= max_parked) return use(std::move(found));
  parked_.push_back({std::string{key}, parts_.runtime.clock.now() + longest_parking, std::move(use)});
  if (!patience_.pending()) patience_.at(parked_.front().deadline, [this] { retry_parked(); });
}

Status Host::check_room(std::int32_t limit, std::string_view setting) {
  std::size_t count = 0;
  for (const Machine* machine : machines()) count += machine->count();
  if (std::cmp_less(count, limit)) return {};
  const Error full{ErrorCode::policy_violation, fmt::format("this broker has reached its {} of {}", setting, limit),
                   "use names again rather than new ones, or raise that setting"};
  if (const Instant now = parts_.runtime.clock.now(); now >= next_complaint_) {
    next_complaint_ = now + 1min;
    parts_.runtime.logger.warn("{}", full);
  }
  return fail(full);
}

void Host::retry_parked() {
  for (Parked& each : std::exchange(parked_, {})) {
    Result<Machine*> found = find(each.key);
    if (is_worth_a_wait(found) && parts_.runtime.clock.now() < each.deadline) {
      parked_.push_back(std::move(each));
    } else {
      each.use(std::move(found));
    }
  }
  if (parked_.empty()) return patience_.cancel();
  patience_.at(parked_.front().deadline, [this] { retry_parked(); });
}

}  // namespace klog::coordinator
