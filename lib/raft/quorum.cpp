#include "raft/quorum.h"

#include <algorithm>
#include <utility>

#include "base/callback.h"

namespace klog::raft {

Quorum::Quorum(QuorumConfig config, Write stored, Instant now, std::uint64_t seed)
    : config_{std::move(config)},
      random_{seed},
      ballot_{stored.ballot},
      commit_{stored.commit},
      log_{std::move(stored)},
      election_deadline_{now} {}  // A pre-vote disturbs nobody, so there is no reason to wait.

void Quorum::connected(const Replica& peer) {
  peers_[peer.node] = peer.directory;
  referred_.erase(peer.node);
  if (leads()) return track(peer);
  if (!electorate().contains(peer.node)) return;
  if (votes_) canvass(peer.node, false);
  if (pre_votes_) canvass(peer.node, true);
  attempts_ = 0;
}

void Quorum::disconnected(NodeId peer) {
  peers_.erase(peer);
  referred_.erase(peer);
  if (leads() && !log_.membership().voters.contains(peer)) leadership_->followers.erase(peer);
}

void Quorum::crashed(Instant now, NodeId peer) {
  if (leader_ ? leader_ != peer : ballot_.vote != peer) return;
  lose_leader();
  stand_in_turn(now, peer);
}

void Quorum::receive(Instant now, const Replica& from, const Message& message) {
  if (from.node == config_.self.node || !is_of_our_cluster(from, message)) return;
  const auto* request = std::get_if<VoteRequest>(&message.body);
  if (request && request->pre_vote) return answer_pre_vote(now, from, message.term, *request);

  if (message.term > term()) enter_term(now, message.term);
  const bool current = message.term == term();
  std::visit(Overloaded{
                 [&](const VoteRequest& body) { answer_vote(now, from, message.term, body); },
                 [&](const VoteReply& body) { count(now, from, body); },
                 [&](const Ack& body) {
                   if (current && leads()) hear(now, from, body);
                 },
                 [&](const TakeOver&) {
                   if (current && !leads()) take_over(now);
                 },
                 [&](const Referral& body) {
                   if (body.as_of > referral_.as_of) referral_ = body;
                 },
                 [&](const auto& appendix) {
                   if (heed(now, from.node, message.term, appendix.serial)) follow(appendix);
                 },
             },
             message.body);
}

void Quorum::synced() {
  KLOG_ASSERT(writing_);
  writing_ = false;
  synced_ballot_ = written_ballot_;
  log_.finish_write();
  if (leads()) advance_commit();
}

Effects Quorum::take_effects(Instant now) {
  if (!leads() && now >= election_deadline_) time_out(now);
  if (leads()) {
    govern(now);
  } else if (leader_ && (following_.owes_ack || synced_match() > following_.told_synced)) {
    acknowledge();
  }

  refer_learners();
  Effects effects{.write = take_write(), .notes = std::exchange(notes_, {})};
  // Every message bears our term, and some our vote, which a restart must not take back.
  if (synced_ballot_ == ballot_) effects.messages = std::exchange(outbox_, {});
  return effects;
}

Instant Quorum::deadline() const { return leads() ? leader_deadline() : election_deadline_; }

std::size_t Quorum::linked_voters() const {
  const Membership& membership = log_.membership();
  const auto is_voter = [&](const auto& peer) { return membership.has({peer.first, peer.second}); };
  return static_cast<std::size_t>(std::ranges::count_if(peers_, is_voter));
}

QuorumState Quorum::describe(Instant now) const {
  const auto age = [&](std::optional<Instant> then) { return then ? std::optional{now - *then} : std::nullopt; };
  const auto state_of = [&](const Replica& replica) -> ReplicaState {
    const auto [node, directory] = replica;
    if (leads() && node == config_.self.node) return {node, directory, log_.synced(), Duration{}, Duration{}};
    const Progress* progress = leads() ? progress_of(replica) : nullptr;
    if (!progress || !progress->heard()) return {node, directory};
    return {node, directory, progress->match(), age(progress->heard()), age(progress->caught_up())};
  };

  QuorumState state{.leader = leader_, .term = term(), .commit_index = commit_};
  for (const auto& [node, directory] : log_.membership().voters) state.voters.push_back(state_of({node, directory}));
  if (!leads()) return state;
  for (const auto& [node, directory] : peers_) {
    if (!log_.membership().has({node, directory})) state.learners.push_back(state_of({node, directory}));
  }
  return state;
}

void Quorum::send(NodeId to, Message::Body body) {
  outbox_.push_back({to, {.cluster = log_.membership().cluster, .term = term(), .body = std::move(body)}});
}

void Quorum::enter_term(Instant now, Term term) {
  if (leads()) {
    note(fmt::format("no longer leading the metadata quorum: another node is in term {}", term));
    resign(now);
  }
  ballot_ = {.term = term};
  following_ = {};
  lose_leader();
  votes_.reset();
  pre_votes_.reset();
}

void Quorum::lose_leader() {
  if (std::exchange(leader_, std::nullopt)) attempts_ = 0;
}

std::optional<Write> Quorum::take_write() {
  if (writing_ || (written_ballot_ == ballot_ && !log_.has_unwritten())) return std::nullopt;
  writing_ = true;
  written_ballot_ = ballot_;
  Write write = log_.begin_write();
  write.ballot = ballot_;
  write.commit = commit_;
  return write;
}

bool Quorum::is_of_our_cluster(const Replica& from, const Message& message) {
  const Uuid ours = log_.membership().cluster;
  if (!ours || !message.cluster || message.cluster == ours) return true;
  note_once(fmt::format("ignoring node {}, which is not of cluster {}; check its log.dirs", from.node, ours));
  return false;
}

void Quorum::note_once(std::string line) {
  constexpr std::size_t max_lines = 64;
  if (noted_.size() < max_lines && noted_.insert(line).second) note(std::move(line));
}

}  // namespace klog::raft
