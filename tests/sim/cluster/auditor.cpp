#include "sim/cluster/auditor.h"

#include <algorithm>

#include "base/crc32c.h"
#include "record/batch.h"

namespace klog::sim {
namespace {

Status check_move(const metadata::Partition& before, const metadata::Partition& after) {
  const metadata::Nodes& origin = before.is_moving() ? before.origin : before.replicas;
  const auto is_replica = [&](NodeId node) { return metadata::contains(after.replicas, node); };
  if (after.is_moving())
    return std::ranges::all_of(origin, is_replica) ? Status{} : broken("a move has dropped a replica early");
  const auto is_sound = [&](NodeId node) {
    return metadata::contains(origin, node) || metadata::contains(after.isr, node);
  };
  return std::ranges::all_of(after.replicas, is_sound) ? Status{}
                                                       : broken("a move has ended with a new replica out of sync");
}

}  // namespace

Status Auditor::inspect(const Node& node) {
  Progress& progress = progress_of(node.id());
  progress.is_trusted = false;
  if (!node.is_up()) return {};
  if (progress.run != node.run()) progress = {.run = node.run()};

  const metadata::Partition* state = node.broker()->image().partition(key_);
  if (state && std::exchange(progress.state, state->epoch) != state->epoch) KLOG_TRY(check_state(*state));

  const replication::Partition* replica = node.replica(key_);
  if (!replica) return {};
  if (replica->leads() && std::exchange(progress.led, replica->leader_epoch()) != replica->leader_epoch()) {
    KLOG_TRY(check_new_leader(node, *replica));
  }
  const log::Log& log = replica->log();
  const bool is_newcomer = state != nullptr && metadata::contains(state->adding, node.id());
  if (is_newcomer && log.high_watermark() < progress.verified) progress.start_afresh();
  if (std::exchange(progress.log_end, log.end_offset()) > log.end_offset()) ++activity_.truncations;
  committed_ = std::max(committed_, log.high_watermark());
  if (log.start_offset() > log.high_watermark()) return broken("it starts above its high watermark");
  if (excused_ == node.id()) return {};
  progress.is_trusted = node.is_ready();
  KLOG_TRY(check_isr());
  if (log.cleaning().cleaned.end > log.last_stable_offset()) return broken("it has compacted undecided records");
  if (cleaned_) progress.verified = std::max(progress.verified, log.high_watermark());
  while (progress.verified < log.high_watermark()) KLOG_TRY(check_next_batch(node, progress));
  if (progress.verified == log.high_watermark()) return {};
  return broken("its high watermark went back from {} to {}", progress.verified, log.high_watermark());
}

void Auditor::excuse(std::optional<NodeId> node) {
  if (const std::optional<NodeId> healed = std::exchange(excused_, node)) progress_of(*healed).start_afresh();
}

Auditor::Progress& Auditor::progress_of(NodeId node) {
  const auto number = static_cast<std::size_t>(raw(node));
  if (number >= progress_.size()) progress_.resize(number + 1);
  return progress_[number];
}

Status Auditor::check_state(const metadata::Partition& seen) {
  if (!states_.empty() && seen.epoch > state().epoch) {
    activity_.elections += seen.leader && seen.leader_epoch != state().leader_epoch;
    activity_.isr_changes += seen.isr != state().isr;
    activity_.moves += !std::ranges::is_permutation(seen.replicas, state().replicas);
    if (seen.epoch == successor(state().epoch)) KLOG_TRY(check_move(state(), seen));
  }
  if (states_.try_emplace(seen.epoch, seen).first->second == seen) return {};
  return broken("its state at partition epoch {} is not the one that was seen before", seen.epoch);
}

Status Auditor::check_new_leader(const Node& node, const replication::Partition& replica) {
  const Epoch epoch = replica.leader_epoch();
  const auto [leader, is_first] = leaders_.try_emplace(epoch, node.id());
  if (!is_first) return broken("it leads epoch {}, which node {} has led", epoch, leader->second);
  // One that hears of its election late may have been succeeded already.
  const bool is_newest = leaders_.rbegin()->first == epoch;
  if (!is_newest || replica.log().end_offset() >= committed()) return {};
  return broken("it leads epoch {} from offset {}, but {} was committed", epoch, replica.log().end_offset(),
                committed());
}

Status Auditor::check_isr() const {
  for (int number = 0; const Progress& progress : progress_) {
    const NodeId id{number++};
    if (!progress.is_trusted || progress.log_end >= committed_ || !metadata::contains(state().isr, id)) continue;
    return broken("node {} is in the ISR and ends at offset {}, but {} was committed", id, progress.log_end,
                  committed_);
  }
  return {};
}

Status Auditor::check_next_batch(const Node& node, Progress& progress) {
  if (!progress.segment || progress.position >= progress.segment->content.size()) {
    progress.segment =
        node.host().files().find(fmt::format("{}/{}/{:020}.log", data_directory, name_, progress.verified));
    progress.position = 0;
    if (!progress.segment) return broken("no segment holds offset {}, below its high watermark", progress.verified);
  }
  record::Batches rest{std::string_view{progress.segment->content}.substr(progress.position)};
  if (rest.begin() == rest.end()) return broken("no whole batch is at offset {}", progress.verified);
  const record::BatchView view = *rest.begin();
  const Batch batch{view.base_offset(), view.end_offset(), view.leader_epoch(), crc32c(view.bytes())};
  if (batch.base != progress.verified) return broken("offset {} comes where {} should", batch.base, progress.verified);

  if (progress.batch_count == batches_.size()) batches_.push_back(batch);
  if (const Batch& first = batches_[progress.batch_count]; first != batch) {
    return broken("its committed batch [{}, {}) of epoch {} is not the [{}, {}) of epoch {} that was committed first",
                  batch.base, batch.end, batch.epoch, first.base, first.end, first.epoch);
  }
  progress.verified = batch.end;
  progress.position += view.size();
  ++progress.batch_count;
  return {};
}

}  // namespace klog::sim
