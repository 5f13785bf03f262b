#include "devcluster/voters.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "raft/journal.h"
#include "raft/log.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {
namespace {

struct StoredVoter {
  raft::Replica self;
  raft::Position last;
  raft::Membership membership;  // Without voters if its log is empty.
};
using StoredVoters = std::vector<StoredVoter>;

Result<StoredVoters> read_voters(const Layout& layout) {
  PosixDisk disk;
  Random random{0};  // For the directory id of one that has none yet.
  StoredVoters voters;
  for (const NodeId id : layout.ids()) {
    if (!layout.votes(id)) break;
    Result<raft::Journal::Opened> opened = raft::Journal::open(disk, layout.data_of(id), id, random);
    if (opened) {
      const raft::Log log{std::move(opened->stored)};
      voters.push_back({opened->journal->owner(), log.last(), log.membership()});
    } else if (opened.error().code == ErrorCode::corrupt_message) {
      voters.push_back({.self = {.node = id}});  // The broker will set it aside.
    } else {
      return fail(opened.error());
    }
  }
  return voters;
}

bool can_elect(const StoredVoters& voters) {
  return std::ranges::any_of(voters, [&](const StoredVoter& candidate) {
    const auto counts = [&](const StoredVoter& voter) { return candidate.membership.has(voter.self); };
    return counts(candidate) &&
           static_cast<std::size_t>(std::ranges::count_if(voters, counts)) >= candidate.membership.majority();
  });
}

std::string brokers_in_words(const std::vector<NodeId>& ids) {
  if (ids.size() == 1) return fmt::format("broker {}", ids.front());
  return fmt::format("brokers {} and {}", fmt::join(ids.begin(), ids.end() - 1, ", "), ids.back());
}

std::unexpected<Error> no_quorum_without(const Home& home, const ClusterStatus& status, const std::vector<NodeId>& ids,
                                         std::string_view reason) {
  std::vector<NodeId> down = ids;
  std::erase_if(down, [&](NodeId id) { return status.runs(id); });
  std::vector<std::string> steps;
  if (!down.empty()) steps.push_back(home.command(fmt::format("start {}", fmt::join(down, " "))));
  if (down != ids) steps.push_back(home.command("heal"));
  return fail(ErrorCode::not_controller,
              fmt::format("{}, so there is no quorum without {}", reason, brokers_in_words(ids)),
              fmt::format("run '{}'", fmt::join(steps, "' and '")));
}

Status check_voters_once(const Home& home, const ClusterStatus& status) {
  const Result<StoredVoters> voters = read_voters(status.layout);
  if (!voters) return {};
  const raft::Membership& newest = std::ranges::max_element(*voters, {}, &StoredVoter::last)->membership;
  const bool is_founded = !newest.voters.empty();
  StoredVoters sound;
  std::vector<NodeId> emptied, missed;
  for (const StoredVoter& voter : *voters) {
    const NodeId id = voter.self.node;
    if (status.is_sound(id)) sound.push_back(voter);
    if (is_founded && !newest.has(voter.self)) {
      emptied.push_back(id);
    } else if (!status.is_sound(id)) {
      missed.push_back(id);
    }
  }

  if (!is_founded && !missed.empty())
    return no_quorum_without(home, status, missed, "no voter has any data, and founding a cluster takes them all");
  if (emptied.empty() || can_elect(sound)) return {};
  if (!can_elect(*voters)) {
    return fail(
        ErrorCode::not_controller,
        fmt::format("most voters have lost their data ({}), so no quorum can form again", brokers_in_words(emptied)),
        fmt::format("go back with '{}', or start anew after '{}'", home.command("snapshot restore SNAPSHOT"),
                    home.command("down --wipe")));
  }
  if (missed.empty()) return {};
  return no_quorum_without(home, status, missed,
                           fmt::format("{} {} a new data directory and cannot vote yet", brokers_in_words(emptied),
                                       emptied.size() == 1 ? "has" : "have"));
}

}  // namespace

Status check_voters(const Home& home, const ClusterStatus& status) {
  // The journals are read one after another, and a cluster may be founded in between.
  return check_voters_once(home, status) ? Status{} : check_voters_once(home, status);
}

}  // namespace klog::devcluster
