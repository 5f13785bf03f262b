#include "replication/isr_keeper.h"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

namespace klog::replication {
namespace {

constexpr Duration alter_timeout = 5s;
// After a refusal, so that a disagreement with the controller does not become a busy loop.
constexpr Duration alter_backoff = 50ms;
constexpr std::ptrdiff_t max_proposals_in_a_call = 2000;

}  // namespace

IsrKeeper::IsrKeeper(Runtime runtime, net::AwakeClock& clock, controller::ControlPlane& control, Duration max_lag,
                     Finder find)
    : logger_{runtime.logger},
      clock_{clock},
      control_{control},
      max_lag_{max_lag},
      find_{std::move(find)},
      review_timer_{runtime.clock},
      send_timer_{runtime.clock} {}

void IsrKeeper::review(Partition& partition) {
  Leadership& leadership = partition.leadership();
  auto proposal = leadership.propose(control_.image(), partition.log().high_watermark(), clock_.now(), max_lag_);
  if (leadership.awaits_followers()) watch(partition);
  if (!proposal) return;

  logger_.info("asking to make the ISR of {} [{}]", partition.log().name(),
               fmt::join(std::views::transform(proposal->isr, &controller::AlterPartitions::Member::id), ","));
  unsent_.push_back(*std::move(proposal));
  if (!calling_ && !send_timer_.pending()) send_timer_.after({}, [this] { send(); });
}

void IsrKeeper::watch(const Partition& partition) {
  watched_.insert(partition.key());
  if (!review_timer_.pending()) review_timer_.after(max_lag_ / 4, [this] { review_watched(); });
}

Partition* IsrKeeper::find_leading(metadata::PartitionKey key) {
  Partition* partition = find_(key);
  return partition != nullptr && partition->leads() ? partition : nullptr;
}

void IsrKeeper::review_watched() {
  for (const metadata::PartitionKey key : std::exchange(watched_, {})) {
    if (Partition* partition = find_leading(key)) review(*partition);
  }
}

void IsrKeeper::send() {
  // One that names an old epoch of its partition can no longer commit, and has been forgotten there too.
  std::erase_if(unsent_, [this](const Leadership::Proposal& proposal) {
    const metadata::Partition* state = control_.image().partition(proposal.key);
    return state == nullptr || state->epoch != proposal.partition_epoch;
  });
  if (unsent_.empty()) return;

  const auto last = unsent_.begin() + std::min(std::ssize(unsent_), max_proposals_in_a_call);
  const Proposals sent{unsent_.begin(), last};
  unsent_.erase(unsent_.begin(), last);
  calling_ = true;
  control_.call(controller::AlterPartitions{.partitions = sent}, alter_timeout,
                lifetime_.guard([this, sent](const auto& response) { conclude(sent, response); }));
}

// A call succeeds only after the image shows its outcome, so the partitions already have their new ISRs.
void IsrKeeper::conclude(const Proposals& sent, const Result<controller::AlterPartitions::Response>& response) {
  calling_ = false;
  const bool all_accepted =
      response && std::ranges::none_of(response->partitions, [](const auto& each) { return each.error.has_value(); });
  send_timer_.after(all_accepted ? Duration{} : alter_backoff, [this] { send(); });
  if (!response) {
    unsent_.insert(unsent_.end(), sent.begin(), sent.end());
    return;
  }
  for (const Leadership::Proposal& proposal : sent) {
    Partition* partition = find_leading(proposal.key);
    if (partition == nullptr) continue;
    partition->leadership().settled(proposal);
    partition->advance_high_watermark();
    review(*partition);
  }
}

}  // namespace klog::replication
