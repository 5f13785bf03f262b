// Pre-votes and votes, from both sides.
//
// A cluster is founded by an ordinary election among empty logs, which only needs every listed voter where others need
// a majority. A voter that holds a first entry never votes for an empty log, and one that has voted takes no entry from
// an earlier term, so no two first entries, and no two cluster ids, exist at once.
#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "raft/quorum.h"

namespace klog::raft {
namespace {

// Between the turns of voters that saw their leader go: enough for a round of pre-votes.
constexpr Duration turn_length = 15ms;
// The first wait for votes, which doubles up to the election timeout. It is short because a pre-vote is often refused
// only by a voter that has yet to see the crash.
constexpr Duration first_wait = 10ms;
// How long a voter holds back after granting a pre-vote, while the candidate syncs its ballot.
constexpr Duration courtesy = 100ms;

}  // namespace

bool Quorum::may_stand() const {
  if (retiring_) return false;
  // All must be there for a founding, so one candidate is enough, and cannot split the vote.
  if (log_.empty()) return !config_.listed.empty() && *config_.listed.begin() == config_.self.node;
  return log_.membership().has(config_.self);
}

std::set<NodeId> Quorum::electorate() const {
  if (log_.empty()) return config_.listed;
  std::set<NodeId> nodes;
  for (const auto& [node, directory] : log_.membership().voters) nodes.insert(node);
  return nodes;
}

bool Quorum::has_won(const Tally& tally) const {
  return tally.size() >= (log_.empty() ? config_.listed.size() : log_.membership().majority());
}

Duration Quorum::with_jitter(Duration delay) { return delay + Duration{random_.between(0, delay.count() / 4)}; }

void Quorum::stand_in_turn(Instant now, NodeId absent) {
  const auto goes_first = [&](NodeId node) { return node < config_.self.node && node != absent; };
  election_deadline_ = now + std::ranges::count_if(electorate(), goes_first) * turn_length;
}

void Quorum::time_out(Instant now) {
  if (leader_) {
    note(fmt::format("node {}, the leader of the metadata quorum, has been silent for {} ms", *leader_,
                     to_millis(now - leader_heard_)));
  }
  lose_leader();
  if (!may_stand()) {
    election_deadline_ = now + forever;
    return;
  }
  pre_votes_ = Tally{{config_.self.node, config_.self.directory}};
  if (has_won(*pre_votes_)) return stand(now);
  for (const NodeId voter : electorate()) canvass(voter, true);
  back_off(now);
}

void Quorum::stand(Instant now) {
  enter_term(now, successor(term()));
  ballot_.vote = config_.self.node;
  // Our own vote counts before it is synced, as no message leaves and nothing commits until it is.
  votes_ = Tally{{config_.self.node, config_.self.directory}};
  if (has_won(*votes_)) return lead(now, *std::exchange(votes_, std::nullopt));
  for (const NodeId voter : electorate()) canvass(voter, false);
  back_off(now);
}

void Quorum::back_off(Instant now) {
  const Duration wait = first_wait * (1 << attempts_);
  if (wait < config_.election_timeout && attempts_ < 20) ++attempts_;
  election_deadline_ = now + with_jitter(std::min(wait, config_.election_timeout));
}

void Quorum::canvass(NodeId voter, bool pre_vote) {
  if (voter == config_.self.node) return;
  send(voter, VoteRequest{pre_vote, log_.last(), log_.empty() ? config_.listed : std::set<NodeId>{}});
}

bool Quorum::deserves_vote(const Replica& candidate, const VoteRequest& request) {
  if (request.last < log_.last()) return false;
  if (request.last.index > Index{} || request.founders == config_.listed) return true;
  note_once(
      fmt::format("the cluster cannot form: node {} lists the voters {}, and this node lists {}; give every node "
                  "the same controller.quorum.voters",
                  candidate.node, fmt::join(request.founders, ","), fmt::join(config_.listed, ",")));
  return false;
}

void Quorum::answer_pre_vote(Instant now, const Replica& from, Term asked_in, const VoteRequest& request) {
  const bool timely = asked_in >= term();
  if (timely && leader_ == from.node) {
    lose_leader();  // It has resigned or restarted.
    stand_in_turn(now, from.node);
  }
  const bool led = leads() || (leader_ && now - leader_heard_ < config_.silence_timeout);
  const bool granted = timely && !led && deserves_vote(from, request);
  send(from.node, VoteReply{.pre_vote = true, .asked_in = asked_in, .granted = granted});

  // Of two that poll at once, exactly one gives way.
  if (granted && (!pre_votes_ || request.last > log_.last() || from.node < config_.self.node)) {
    pre_votes_.reset();
    election_deadline_ = std::max(election_deadline_, now + with_jitter(courtesy));
  }
}

void Quorum::answer_vote(Instant now, const Replica& from, Term asked_in, const VoteRequest& request) {
  const bool granted =
      asked_in == term() && ballot_.vote.value_or(from.node) == from.node && !leader_ && deserves_vote(from, request);
  if (granted) {
    ballot_.vote = from.node;
    pre_votes_.reset();
    election_deadline_ = now + with_jitter(config_.election_timeout);
  }
  send(from.node, VoteReply{.asked_in = asked_in, .granted = granted});
}

void Quorum::count(Instant now, const Replica& from, const VoteReply& reply) {
  std::optional<Tally>& tally = reply.pre_vote ? pre_votes_ : votes_;
  const bool entitled = log_.empty() ? config_.listed.contains(from.node) : log_.membership().has(from);
  if (!tally || !reply.granted || reply.asked_in != term() || !entitled || retiring_) return;
  (*tally)[from.node] = from.directory;
  if (!has_won(*tally)) return;
  if (reply.pre_vote) return stand(now);
  lead(now, *std::exchange(votes_, std::nullopt));
}

void Quorum::take_over(Instant now) {
  lose_leader();
  if (may_stand() && !log_.empty()) stand(now);
}

}  // namespace klog::raft
