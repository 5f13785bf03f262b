// Changes of who votes. Each is one entry that adds or removes one voter, and waits until the last is committed.
#include <algorithm>

#include "raft/quorum.h"

namespace klog::raft {
namespace {

std::unexpected<Error> last_change_is_open() {
  return fail(ErrorCode::request_timed_out, "the last change of the voters is not committed yet");
}

}  // namespace

const Amendments& Quorum::amendments() const {
  static const Amendments none;
  if (referral_.as_of > log_.membership_index()) return referral_.amendments;
  return log_.membership().amendments ? *log_.membership().amendments : none;
}

bool Quorum::is_meant_to_vote(NodeId node) const {
  const std::optional<Amendments>& amended = log_.membership().amendments;
  if (!amended) return config_.listed.contains(node);
  return !amended->removed.contains(node) && (amended->added.contains(node) || config_.listed.contains(node));
}

// A listed node that has caught up becomes a voter. If its former disk still is one, that goes first, as a change of
// its own: any majority before a single change overlaps any majority after it.
void Quorum::change_voters() {
  for (const auto& [node, progress] : leadership_->followers) {
    if (!is_meant_to_vote(node) || !peers_.contains(node) || progress.match() < commit_) continue;
    if (log_.membership().has({node, progress.directory()})) continue;

    Membership changed = log_.membership();
    if (changed.voters.erase(node) > 0) {
      note(fmt::format("node {} has a new data directory, so its old one is no longer a voter", node));
    } else {
      changed.voters.emplace(node, progress.directory());
      note(fmt::format("node {} has caught up and becomes a voter, with directory {}", node, progress.directory()));
    }
    return log_.append({.term = term(), .membership = std::move(changed)});
  }
}

std::size_t Quorum::linked_voters(const Membership& membership, NodeId but_for) const {
  const auto counts = [&](const auto& peer) {
    return peer.first != but_for && membership.has({peer.first, peer.second});
  };
  return 1 + static_cast<std::size_t>(std::ranges::count_if(peers_, counts));
}

// A node whose address changes loses its link. So none is changed that the quorum could not do without.
Status Quorum::add_voter(const Replica& replica, const Address& address) {
  if (!may_change_voters()) return last_change_is_open();
  const NodeId node = replica.node;
  Membership changed = log_.membership();
  const auto link = peers_.find(node);
  if (node == config_.self.node || (link != peers_.end() && is_meant_to_vote(node))) {
    return fail(ErrorCode::duplicate_voter, fmt::format("node {} is a voter already", node));
  }
  if (link != peers_.end() && replica.directory && replica.directory != link->second) {
    return fail(ErrorCode::invalid_request, fmt::format("node {} has the directory {}", node, link->second));
  }
  if (changed.voters.contains(node) && linked_voters(changed, node) < changed.majority()) {
    return fail(ErrorCode::invalid_request, fmt::format("without node {}, no majority of the voters would be up", node),
                "start the others first");
  }
  if (!changed.voters.contains(node) && !is_meant_to_vote(node)) {
    const Progress* progress = link != peers_.end() ? progress_of({node, link->second}) : nullptr;
    if (progress == nullptr || progress->match() < commit_) {
      return fail(ErrorCode::request_timed_out, fmt::format("node {} has not caught up with the metadata log", node),
                  "start it with a controller.quorum.voters that lists it and the voters that live");
    }
  }
  // It becomes a voter by the rule above, once it has been reached at that address.
  Amendments& amended = changed.amendments ? *changed.amendments : changed.amendments.emplace();
  amended.added[replica.node] = address;
  amended.removed.erase(replica.node);
  note(fmt::format("node {} is to vote, at {}", replica.node, address));
  log_.append({.term = term(), .membership = std::move(changed)});
  return {};
}

Status Quorum::remove_voter(const Replica& replica) {
  if (!may_change_voters()) return last_change_is_open();
  Membership changed = log_.membership();
  const bool is_pending = !changed.voters.contains(replica.node) && is_meant_to_vote(replica.node);
  if (!changed.has(replica) && !is_pending)
    return fail(ErrorCode::voter_not_found, fmt::format("node {} is no voter with that directory", replica.node));
  if (replica.node == config_.self.node) {
    return fail(ErrorCode::invalid_request, fmt::format("node {} leads the quorum", replica.node),
                "stop it, which hands that over, and then remove it");
  }
  changed.voters.erase(replica.node);
  if (linked_voters(changed, replica.node) < changed.majority()) {
    return fail(ErrorCode::invalid_request,
                fmt::format("without node {}, no majority of the voters would be up", replica.node),
                "remove the dead ones first");
  }
  Amendments& amended = changed.amendments ? *changed.amendments : changed.amendments.emplace();
  amended.added.erase(replica.node);
  amended.removed.insert(replica.node);
  note(fmt::format("node {} is no longer a voter", replica.node));
  log_.append({.term = term(), .membership = std::move(changed)});
  return {};
}

// Only what is committed, so that a higher index always means later news.
void Quorum::refer_learners() {
  const Index as_of = log_.membership_index();
  if (!log_.membership().amendments || as_of > commit_) return;
  for (const auto& [node, directory] : peers_) {
    if (std::exchange(referred_[node], as_of) != as_of) send(node, Referral{as_of, *log_.membership().amendments});
  }
}

}  // namespace klog::raft
