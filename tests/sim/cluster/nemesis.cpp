#include "sim/cluster/nemesis.h"

#include <algorithm>
#include <array>

#include "metadata/topic_name.h"

namespace klog::sim {

Nemesis::Nemesis(SimCluster& cluster, std::size_t max_lossy)
    : cluster_{cluster},
      world_{cluster.world()},
      random_{world_.random()},
      max_lossy_{max_lossy},
      longest_calm_{world_.between(1s, 6s)},
      mix_{pick_mix()},
      next_strike_{world_.host("admin").runtime().clock},
      next_round_{world_.host("admin").runtime().clock} {
  keep_striking();
  supervise();
}

void Nemesis::relent() {
  next_strike_.cancel();
  down_until_.clear();
  for (auto& [id, repair] : std::exchange(repairs_, {})) repair();
  for (Node& node : cluster_.nodes()) node.host().files().crash_after(std::nullopt);
}

// Half the seeds leave kinds out, so that the others meet more often than they would in the whole mix.
std::vector<Nemesis::Fault> Nemesis::pick_mix() {
  using N = Nemesis;
  static constexpr std::pair<Fault, std::size_t> weights[] = {
      {&N::crash, 2},          {&N::crash_in_a_write, 2},  {&N::stop, 2},
      {&N::cut_power, 3},      {&N::strike_all, 1},        {&N::pause, 1},
      {&N::isolate, 2},        {&N::cut_link, 2},          {&N::slow_link, 2},
      {&N::slow_disk, 1},      {&N::reset_connections, 2}, {&N::fail_disk, 1},
      {&N::fill_disk, 1},      {&N::damage_segment, 2},    {&N::shift_clock, 1},
      {&N::churn_metadata, 2}, {&N::fail_store, 2},        {&N::slow_store, 1}};
  std::vector<Fault> mix;
  for (const bool takes_all = random_.one_in(2); mix.empty();) {
    for (const auto& [fault, weight] : weights) {
      if (takes_all || random_.one_in(2)) mix.insert(mix.end(), weight, fault);
    }
  }
  return mix;
}

// A fault that lands while the cluster is still reacting to the last finds the most.
void Nemesis::keep_striking() {
  next_strike_.after(world_.between(0s, random_.one_in(3) ? 50ms : longest_calm_), [this] {
    Node& victim = pick_victim();
    (this->*random_.pick(mix_))(victim);
    keep_striking();
  });
}

void Nemesis::supervise() {
  if (rot_ && rot_->has_healed()) rot_.reset();
  for (Node& node : cluster_.nodes()) {
    if (!node.is_up() && world_.now() >= down_until_[node.id()]) {
      paused_.erase(node.id());
      node.start();
    }
    if (lossy_.contains(node.id()) && has_recovered(node)) lossy_.erase(node.id());
  }
  next_round_.after(world_.between(1ms, 200ms), [this] { supervise(); });
}

// Its own image tells, because that has replayed the registration which took it out of the ISRs.
bool Nemesis::has_recovered(Node& node) {
  if (!node.is_ready() || (rot_ && rot_->node() == node.id())) return false;
  const auto lags = [&](const metadata::Partition& partition) {
    return metadata::contains(partition.replicas, node.id()) && !metadata::contains(partition.isr, node.id());
  };
  for (const std::string_view name : {metadata::offsets_topic, metadata::transactions_topic}) {
    const metadata::Topic* internal = node.broker()->image().topic(name);
    if (internal != nullptr && std::ranges::any_of(internal->partitions, lags)) return false;
  }
  const auto has_rejoined = [&](const Auditor& partition) {
    if (!metadata::contains(partition.state().replicas, node.id())) return true;
    return metadata::contains(node.broker()->image().partition(partition.key())->isr, node.id());
  };
  return std::ranges::all_of(cluster_.partitions(), has_rejoined) &&
         std::ranges::all_of(cluster_.cleaned_partitions(), has_rejoined);
}

Node& Nemesis::pick_victim() {
  Node& anyone = random_.pick(cluster_.nodes());
  std::optional<NodeId> leader;
  if (random_.one_in(3)) {
    leader = random_.pick(cluster_.partitions()).state().leader;
  } else if (random_.one_in(3) && anyone.is_up()) {
    leader = anyone.broker()->control().active_controller();
  }
  return leader ? cluster_.node(*leader) : anyone;
}

// From a blink to longer than every timeout.
Duration Nemesis::pick_span() {
  static constexpr std::array<Duration, 4> longest{100ms, 1s, 4s, 12s};
  return world_.between(0s, random_.pick(longest));
}

void Nemesis::for_a_while(Node& node, std::string_view fault, Callback<> repair) {
  const Duration span = pick_span();
  node.host().write_log(LogLevel::info, fmt::format("* {} for {} ms", fault, to_millis(span)));
  repairs_.emplace(++fault_count_, std::move(repair));
  world_.after(span, lifetime_.guard([this, id = fault_count_] {
    if (auto due = repairs_.extract(id)) due.mapped()();
  }));
}

void Nemesis::keep_down(const Node& node) { down_until_[node.id()] = world_.now() + pick_span(); }

void Nemesis::crash(Node& node) {
  node.crash();
  keep_down(node);
}

// On a node that is down, this strikes during its recovery.
void Nemesis::crash_in_a_write(Node& node) {
  const std::size_t count = random_.below(40);
  node.host().write_log(LogLevel::info, fmt::format("* will crash after {} changes to the disk", count));
  node.host().files().crash_after(count);
}

void Nemesis::stop(Node& node) {
  if (paused_.contains(node.id())) return;
  node.stop();
  keep_down(node);
}

void Nemesis::cut_power(Node& node) {
  if (lossy_.size() >= max_lossy_ && !lossy_.contains(node.id())) return crash(node);
  lossy_.insert(node.id());
  node.cut_power(random_.one_in(3) ? Loss::everything : Loss::seeded);
  keep_down(node);
}

void Nemesis::strike_all(Node&) {
  static constexpr std::array faults{&Nemesis::crash, &Nemesis::stop, &Nemesis::cut_power, &Nemesis::cut_power};
  const auto fault = random_.pick(faults);
  for (Node& node : cluster_.nodes()) (this->*fault)(node);
}

void Nemesis::pause(Node& node) {
  if (!node.is_up() || !paused_.insert(node.id()).second) return;
  node.host().pause();
  for_a_while(node, "paused", [this, &node] {
    paused_.erase(node.id());
    node.host().resume();
  });
}

// Clients still reach it, so it goes on taking records that it cannot commit.
void Nemesis::isolate(Node& node) {
  for (Node& other : cluster_.nodes()) {
    if (&other != &node) world_.cut_link(node.host(), other.host());
  }
  for_a_while(node, "isolated", [this, &node, reset = random_.one_in(2)] {
    for (Node& other : cluster_.nodes()) {
      if (reset) world_.reset_connections(node.host(), other.host());
      world_.heal_link(node.host(), other.host());
    }
  });
}

void Nemesis::cut_link(Node& node) {
  Host &here = node.host(), &there = world_.any_host();
  if (&here == &there) return;
  const auto directions = random_.between(1, 3);
  if ((directions & 1) != 0) world_.cut_one_way(here, there);
  if ((directions & 2) != 0) world_.cut_one_way(there, here);
  const char* preposition = directions == 1 ? "to" : directions == 2 ? "from" : "to and from";
  for_a_while(node, fmt::format("link {} {} cut", preposition, there.name()),
              [this, &here, &there] { world_.heal_link(here, there); });
}

void Nemesis::slow_link(Node& node) {
  Host &here = node.host(), &there = world_.any_host();
  world_.slow_link(here, there, random_.one_in(2) ? 50ms : 1500ms);
  for_a_while(node, fmt::format("link with {} slow", there.name()),
              [this, &here, &there] { world_.heal_link(here, there); });
}

// Replies are held up first, so that some request has taken effect and its sender does not know.
void Nemesis::reset_connections(Node& node) {
  Host &here = node.host(), &there = world_.any_host();
  if (&here == &there) return;
  world_.cut_one_way(here, there);
  for_a_while(node, fmt::format("frames to {} lost", there.name()), [this, &here, &there] {
    world_.reset_connections(here, there);
    world_.heal_link(here, there);
  });
}

void Nemesis::slow_disk(Node& node) {
  node.host().set_worker_delay(random_.one_in(2) ? 50ms : 800ms);
  for_a_while(node, "disk slow", [&node] { node.host().set_worker_delay(Host::usual_worker_delay); });
}

void Nemesis::fail_disk(Node& node) {
  static constexpr std::array places{"", ".log", "metadata", "index"};
  const std::string place = random_.pick(places);
  FileSystem& files = node.host().files();
  const bool syncs = random_.one_in(2);
  syncs ? files.fail_syncs(place) : files.fail_appends(place);
  for_a_while(node, fmt::format("{} of *{}* fail", syncs ? "syncs" : "appends", place), [&files] { files.repair(); });
}

void Nemesis::fill_disk(Node& node) {
  FileSystem& files = node.host().files();
  files.room = random_.one_in(2) ? 0 : random_.below(5000);
  for_a_while(node, "disk full", [&files] { files.room.reset(); });
}

void Nemesis::damage_segment(Node& node) {
  if (rot_ || (lossy_.size() >= max_lossy_ && !lossy_.contains(node.id()))) return;
  rot_ = Rot::strike(cluster_, node, random_.pick(cluster_.partitions()));
  if (rot_) lossy_.insert(node.id());
}

void Nemesis::fail_store(Node& node) {
  int& percent = cluster_.store().failing_percent = random_.one_in(2) ? 100 : 20;
  for_a_while(node, fmt::format("{}% of all calls to the store fail", percent), [&percent] { percent = 0; });
}

void Nemesis::slow_store(Node& node) {
  node.host().store_delay = random_.one_in(2) ? 500ms : 8000ms;
  for_a_while(node, "store slow", [&node] { node.host().store_delay = Host::usual_store_delay; });
}

void Nemesis::shift_clock(Node& node) {
  const Duration shift = world_.between(-10min, 10min);
  node.host().shift_wall_clock(shift);
  for_a_while(node, "wall clock wrong", [&node, shift] { node.host().shift_wall_clock(-shift); });
}

// What the calls say does not matter: they give Raft entries to snapshot, and leaders to move.
void Nemesis::churn_metadata(Node&) {
  client::Admin& admin = cluster_.admin();
  admin.elect_leaders(client::Election::preferred, std::nullopt, [](const auto&) {});
  admin.delete_topic("scratch", [&admin](const Status&) {
    admin.create_topic({.name = "scratch", .partitions = 2, .replicas = 2}, [](const auto&) {});
  });
}

}  // namespace klog::sim
