#include "tools/group_read.h"

namespace klog::tools {
namespace {

Progress progress_for(Commit commit, client::BlockingGroupConsumer& member) {
  Progress progress;
  progress.done = [&member](const TopicPartition& partition, Offset next) { member.store(partition, next); };
  if (commit != Commit::before) return progress;
  progress.claim = [&member](const TopicPartition& partition, Offset next) {
    return member.commit({{partition, next}});
  };
  return progress;
}

// The last records of a count may take longer than max.poll.interval.ms together, so polling goes on between them.
// What it gives is not stored, and so is left for the next member. A rebalance has to wait for the rest.
Status stay_until_done(client::BlockingGroupConsumer& member, Outlet& outlet) {
  while (true) {
    outlet.await_progress();
    const bool busy = KLOG_TRY(outlet.busy());
    if (!busy) return {};
    const std::optional<client::GroupEvent> event = KLOG_TRY(member.poll(Duration{}));
    if (const auto* revoked = event ? std::get_if<client::Revoked>(&*event) : nullptr) {
      if (revoked->lost) outlet.release(*revoked);
      return {};
    }
  }
}

Status read_share(client::BlockingGroupConsumer& member, Outlet& outlet, const ConsumeJob& job,
                  const OriginOf& origin_of) {
  while (!outlet.full()) {
    const bool busy = KLOG_TRY(outlet.busy());
    const std::optional<client::GroupEvent> event = KLOG_TRY(member.poll(busy ? busy_poll_limit : job.idle_timeout));
    if (!event) {
      const bool finished = member.finished();
      if (busy && finished) outlet.await_progress();
      if (busy || (!finished && !member.settled())) continue;  // To wait for a share is not to be idle.
      for (const Error& obstacle : member.obstacles()) job.warn(fmt::format("records may be missing: {}", obstacle));
      return {};
    }
    if (const auto* revoked = std::get_if<client::Revoked>(&*event)) {
      outlet.release(*revoked);
    } else if (const auto* fetched = std::get_if<client::Fetched>(&*event)) {
      // After a claim that came too late, the next event is the loss of the partition.
      Status taken = outlet.take(*fetched, origin_of(fetched->partition));
      if (!taken && taken.error().code != ErrorCode::rebalance_in_progress) return taken;
      if (job.meter) job.meter->passed(*fetched);
    }
  }
  return stay_until_done(member, outlet);
}

}  // namespace

Status read_in_group(client::LoopThread& thread, client::Settings settings, ConsumeJob& job,
                     client::Subscription subscription, const OriginOf& origin_of) {
  settings.auto_store = false;
  settings.auto_commit = job.commit != Commit::never;
  client::BlockingGroupConsumer member{thread, std::move(settings)};
  const std::unique_ptr<Outlet> outlet = make_outlet(thread, job, progress_for(job.commit, member));
  member.subscribe(std::move(subscription));
  const Status read = read_share(member, *outlet, job, origin_of);
  const Status ended = gravest(outlet->finish(), read);
  Status closed = member.close();
  if (closed) return ended;
  closed.error().cause = "the last offsets were not committed: " + closed.error().cause;
  if (!ended && ended.error().code != ErrorCode::cancelled) job.warn(closed.error().message());
  return gravest(ended, closed);
}

}  // namespace klog::tools
