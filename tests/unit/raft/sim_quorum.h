#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "raft/entry.h"
#include "raft/node.h"
#include "sim/world/world.h"

namespace klog::raft {

// Real nodes in a simulated world, numbered from 1 with the voters first. Whatever a test does, this fails it if
// - a term has two leaders, or a cluster two ids,
// - two nodes apply different entries, or a new leader lacks one that was committed,
// - two journals hold an entry of one index and term, and differ in it or in the entry before it.
class SimQuorum {
 public:
  struct Shape {
    int voters = 3;
    int learners = 0;
    std::uint64_t seed = 1;
    std::int64_t snapshot_interval_bytes = 1 << 20;
  };

  // One process, whose state is the list of entries that it has applied.
  struct Member final : StateMachine {
    Member(SimQuorum& owner, sim::Host& machine) : quorum{owner}, host{machine} {}

    Status apply(Index index, const Bytes& entry) override;
    Status load_snapshot(Index index, const Bytes& snapshot) override;
    Bytes make_snapshot() override;
    void on_leader_change() override;
    void on_lead() override;
    void on_resign() override;
    void on_crash(const net::Identity& voter) override { crashes.push_back(voter); }
    void on_fatal(const Error& error) override { fatal = error; }

    SimQuorum& quorum;
    sim::Host& host;
    net::Identity self;
    std::vector<std::string> applied;
    bool leading = false;
    int snapshots_loaded = 0;
    std::vector<net::Identity> crashes;
    std::optional<Error> fatal;
    std::unique_ptr<net::PeerServer> server;
    std::unique_ptr<Node> node;
  };

  // The state machine refuses this entry.
  static constexpr std::string_view poison = "poison";
  static constexpr std::string_view journal_path = "data/metadata/journal";

  explicit SimQuorum(Shape shape);

  sim::Host& host(int id) { return world.host(fmt::format("n{}", id)); }
  bool is_up(int id) { return members_.contains(id) && host(id).running(); }
  Member& member(int id) { return *members_.at(id); }
  Node& node(int id) { return *member(id).node; }

  Status try_start(int id);
  void start(int id);
  // Starts all that are down.
  void start_all();
  void crash(int id);
  void cut_power(int id, sim::Loss loss = sim::Loss::seeded);
  // Crashes it, and empties its disk.
  void wipe(int id);

  // The one that leads the highest term; 0 if none does.
  int leader();
  int await_leader(Duration limit = 30s);
  // The lowest voter but this.
  static int other_than(int id) { return id == 1 ? 2 : 1; }
  // Proposes, and waits until the leader has applied it.
  void commit(const std::string& entry);
  // Waits until every node that is up has applied all that was committed.
  bool converges(Duration limit = 30s);
  // Whether every node is up, and knows each listed voter by its present directory.
  bool voters_are_whole();
  std::size_t committed_count() const { return history_.size(); }

  sim::World world;
  std::vector<int> ids;
  Options options;

 private:
  struct Committed {
    Index index;
    std::string entry;
    Term by;  // It was committed in this term or an earlier one.
  };

  void check_journal(int id);

  std::vector<Committed> history_;
  std::map<Term, NodeId> leaders_;
  Uuid cluster_;
  std::map<Position, std::pair<Entry, Term>> stored_;  // With the term of the entry before.
  std::map<int, std::unique_ptr<Member>> members_;
};

}  // namespace klog::raft
