// Leading: replication, commitment, and giving it up.
#include <algorithm>
#include <functional>

#include "raft/quorum.h"

namespace klog::raft {
namespace {

// The greatest value that a majority of the voters have reached.
template <class T>
T reached_by_majority(const Membership& membership, const std::function<T(const Replica&)>& value_of) {
  std::vector<T> values;
  for (const auto& [node, directory] : membership.voters) values.push_back(value_of({node, directory}));
  std::ranges::sort(values, std::greater{});
  return values[membership.majority() - 1];
}

}  // namespace

void Quorum::lead(Instant now, const Tally& votes) {
  pre_votes_.reset();
  leader_ = config_.self.node;
  leadership_ = Leadership{.first_index = log_.last().index + 1, .since = now};
  for (const auto& [node, directory] : peers_) track({node, directory});

  Entry opening{.term = term()};
  if (log_.empty()) {
    opening.membership = Membership{.cluster = Uuid::random(random_), .voters = votes};
    note(fmt::format("founding cluster {}", opening.membership->cluster));
  }
  log_.append(std::move(opening));
  note(fmt::format("leading the metadata quorum in term {}", term()));
}

Index Quorum::propose(Bytes data) {
  KLOG_ASSERT(accepts_proposals());
  log_.append({.term = term(), .data = std::move(data)});
  return log_.last().index;
}

void Quorum::track(const Replica& follower) {
  const auto known = leadership_->followers.find(follower.node);
  if (known != leadership_->followers.end() && known->second.directory() == follower.directory) {
    return known->second.reconnect(leadership_->serial);
  }
  leadership_->followers.insert_or_assign(follower.node,
                                          Progress{follower.directory, log_.last().index + 1, leadership_->serial});
}

void Quorum::hear(Instant now, const Replica& from, const Ack& ack) {
  if (!progress_of(from)) return;
  leadership_->followers.at(from.node).acknowledge(now, ack, log_, leadership_->serial);
  advance_commit();
}

void Quorum::govern(Instant now) {
  if (now - majority_heard() >= config_.silence_timeout) {
    note(fmt::format("no longer leading the metadata quorum: no majority has answered for {} ms",
                     to_millis(config_.silence_timeout)));
    return resign(now);
  }
  if (may_change_voters()) change_voters();
  replicate(now);
  if (retiring_) hand_over(now);
}

void Quorum::advance_commit() {
  const Index stored = reached_by_majority<Index>(log_.membership(), [&](const Replica& voter) {
    if (voter.node == config_.self.node) return log_.synced();
    const Progress* progress = progress_of(voter);
    return progress ? progress->match() : Index{};
  });
  // A majority does not protect an entry of an earlier term: a candidate without it could still win.
  if (stored >= leadership_->first_index) commit_ = std::max(commit_, stored);
}

void Quorum::replicate(Instant now) {
  for (auto& [node, progress] : leadership_->followers) {
    if (!replicates_to(node, progress)) continue;
    // Heartbeats that are nearly due go along, so that an idle leader wakes once for all of its followers.
    if (progress.has_news(log_, commit_) || now - *progress.last_sent() >= config_.heartbeat_interval() / 2) {
      send(node, progress.next_message(now, log_, commit_, ++leadership_->serial));
    }
  }
}

// Waits until all is committed, so that the last proposals are answered, and for a voter that has it all.
void Quorum::hand_over(Instant now) {
  if (commit_ < log_.last().index) return;
  for (const auto& [node, directory] : peers_) {
    const Progress* progress = progress_of({node, directory});
    if (!log_.membership().has({node, directory}) || progress->match() < commit_) continue;
    if (now - *progress->heard() >= 2 * config_.heartbeat_interval()) continue;
    note(fmt::format("handing the metadata quorum over to node {}", node));
    send(node, TakeOver{});
    return resign(now);
  }
}

void Quorum::resign(Instant now) {
  leadership_.reset();
  lose_leader();
  back_off(now);
}

bool Quorum::replicates_to(NodeId node, const Progress& progress) const {
  if (!peers_.contains(node)) return false;
  if (log_.membership().has({node, progress.directory()})) return true;
  // Until the first entry is committed, all voters could lose it and found another cluster. So no learner may hold it.
  if (commit_ == Index{}) return false;
  // Nor may a voter hold its removal before that is committed. Were it alone in that, it would neither stand nor vote
  // for the others.
  const std::optional<Amendments>& amended = log_.membership().amendments;
  return log_.membership_index() <= commit_ || !amended || !amended->removed.contains(node);
}

const Progress* Quorum::progress_of(const Replica& replica) const {
  const auto found = leadership_->followers.find(replica.node);
  const bool known = found != leadership_->followers.end() && found->second.directory() == replica.directory;
  return known ? &found->second : nullptr;
}

Instant Quorum::majority_heard() const {
  return reached_by_majority<Instant>(log_.membership(), [&](const Replica& voter) {
    if (voter.node == config_.self.node) return leadership_->since + forever;  // We always hear ourselves.
    const Progress* progress = progress_of(voter);
    return progress ? progress->heard().value_or(leadership_->since) : leadership_->since;
  });
}

Instant Quorum::leader_deadline() const {
  Instant deadline = majority_heard() + config_.silence_timeout;
  for (const auto& [node, progress] : leadership_->followers) {
    if (!replicates_to(node, progress)) continue;
    deadline = std::min(deadline, progress.last_sent().value_or(leadership_->since) + config_.heartbeat_interval());
  }
  return deadline;
}

}  // namespace klog::raft
