#include "unit/raft/sim_quorum.h"

#include <algorithm>

#include "raft/journal.h"
#include "support/test.h"

namespace klog::raft {
namespace {

constexpr std::uint16_t quorum_port = 9093;

// Far cheaper than REQUIRE while it holds.
void uphold(bool fact, std::string_view invariant) {
  if (!fact) FAIL(fmt::format("broken: {}", invariant));
}

}  // namespace

Status SimQuorum::Member::apply(Index index, const Bytes& entry) {
  if (entry.view() == poison) return fail(ErrorCode::corrupt_message, "poisoned");
  if (!quorum.cluster_) quorum.cluster_ = self.cluster;
  uphold(self.cluster && self.cluster == quorum.cluster_, "a cluster has one id, known before any entry");

  auto& history = quorum.history_;
  if (applied.size() == history.size()) {
    uphold(history.empty() || history.back().index < index, "entries are applied in order");
    history.push_back({index, std::string{entry.view()}, node->term()});
  }
  const Committed& expected = history[applied.size()];
  uphold(expected.index == index && expected.entry == entry.view(), "all nodes apply the same entries");
  applied.emplace_back(entry.view());
  return {};
}

Status SimQuorum::Member::load_snapshot(Index index, const Bytes& snapshot) {
  ++snapshots_loaded;
  uphold(!leading, "a leader loads no snapshot");
  applied.clear();
  for (const Committed& committed : quorum.history_) {
    if (committed.index <= index) applied.push_back(committed.entry);
  }
  uphold(make_snapshot() == snapshot, "a snapshot stands for the entries up to its index");
  return {};
}

Bytes SimQuorum::Member::make_snapshot() {
  std::string state;
  for (const std::string& entry : applied) state.append(entry).append(",");
  return Bytes{std::move(state)};
}

void SimQuorum::Member::on_leader_change() {
  const std::optional<NodeId> leader = node->leader();
  // A lone voter leads before its vote is synced. Nobody else can know, so a power cut may take that term back.
  if (!leader || quorum.options.voters.size() == 1) return;
  uphold(quorum.leaders_.emplace(node->term(), *leader).first->second == leader, "a term has one leader");
}

void SimQuorum::Member::on_lead() {
  uphold(!std::exchange(leading, true) && node->is_leading(), "leading and resigning alternate");
  const auto& history = quorum.history_;
  uphold(applied.size() == history.size() || history[applied.size()].by > node->term(),
         "a new leader has applied all that was committed before its term");
}

void SimQuorum::Member::on_resign() {
  uphold(std::exchange(leading, false) && !node->is_leading(), "leading and resigning alternate");
}

SimQuorum::SimQuorum(Shape shape)
    : world{shape.seed}, options{.data_directory = "data", .snapshot_interval_bytes = shape.snapshot_interval_bytes} {
  for (int id = 1; id <= shape.voters + shape.learners; ++id) {
    ids.push_back(id);
    const Address address = host(id).address(quorum_port);
    if (id <= shape.voters) options.voters[NodeId{id}] = address;
  }
}

Status SimQuorum::try_start(int id) {
  members_.erase(id);
  check_journal(id);
  const Runtime runtime = host(id).runtime();
  auto member = std::make_unique<Member>(*this, host(id));
  member->self = {.node = NodeId{id}, .incarnation = Uuid::random(runtime.random)};
  member->server = must(net::PeerServer::listen(runtime, member->self, host(id).address(quorum_port)));
  member->node = KLOG_TRY(Node::open(runtime, options, member->self, *member->server, *member));
  members_[id] = std::move(member);
  return {};
}

void SimQuorum::start(int id) { must(try_start(id)); }

void SimQuorum::start_all() {
  for (const int id : ids) {
    if (!is_up(id)) start(id);
  }
}

void SimQuorum::crash(int id) {
  host(id).crash();
  members_.erase(id);
}

void SimQuorum::cut_power(int id, sim::Loss loss) {
  host(id).cut_power(loss);
  members_.erase(id);
}

void SimQuorum::wipe(int id) {
  crash(id);
  host(id).files().crash_after(std::nullopt);
  must(host(id).runtime().disk.remove(options.data_directory));
  host(id).files().sync_all();
  host(id).crash();
}

int SimQuorum::leader() {
  int found = 0;
  for (const auto& [id, member] : members_) {
    if (!member->host.running() || !member->node->is_leading()) continue;
    if (found == 0 || member->node->term() > node(found).term()) found = id;
  }
  return found;
}

int SimQuorum::await_leader(Duration limit) {
  REQUIRE(world.run_until([&] { return leader() != 0; }, limit));
  return leader();
}

void SimQuorum::commit(const std::string& entry) {
  Member& leader = member(await_leader());
  must(leader.node->propose(Bytes{entry}));
  REQUIRE(world.run_until([&] { return !leader.applied.empty() && leader.applied.back() == entry; }));
}

bool SimQuorum::converges(Duration limit) {
  const auto is_current = [&](const auto& member) {
    return !member.second->host.running() || member.second->applied.size() == history_.size();
  };
  return world.run_until([&] { return std::ranges::all_of(members_, is_current); }, limit);
}

bool SimQuorum::voters_are_whole() {
  if (!std::ranges::all_of(ids, [&](int id) { return is_up(id); })) return false;
  const auto is_present = [&](const ReplicaState& voter) {
    return voter.directory == member(raw(voter.node)).self.directory;
  };
  return std::ranges::all_of(ids, [&](int id) {
    const std::vector<ReplicaState> voters = node(id).describe().voters;
    return voters.size() == options.voters.size() && std::ranges::all_of(voters, is_present);
  });
}

void SimQuorum::check_journal(int id) {
  const auto opened = Journal::open(host(id).runtime().disk, options.data_directory, NodeId{id}, world.random());
  if (!opened || options.voters.size() == 1) return;
  const Write& stored = opened->stored;
  Position last = stored.snapshot ? stored.snapshot->last : Position{};
  for (const Entry& entry : stored.entries) {
    const std::pair found{entry, last.term};
    last = {entry.term, last.index + 1};
    uphold(stored_.emplace(last, found).first->second == found, "logs that share an entry agree up to it");
  }
}

}  // namespace klog::raft
