// Machines, their disks and the network between them, simulated in one thread. A seed decides all that happens.
//
//   sim::World world{7};
//   sim::Host& host = world.host("one");
//   auto server = std::make_unique<Server>(host.runtime());
//   REQUIRE(world.run_until([&] { return server->ready(); }));
//   host.cut_power();
//   server.reset();                                     // Dead already: its destructor changes nothing.
//   server = std::make_unique<Server>(host.runtime());  // A new process, with a new Runtime.
//
// The World must outlive all that was given a Runtime. KLOG_SIM_LOG=1 (or =debug) prints every host's log.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "runtime/runtime.h"
#include "sim/world/host.h"

namespace klog::sim {

class Fabric;

class World {
 public:
  explicit World(std::uint64_t seed = 1);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  // The machine that others reach by this name, made on first use.
  Host& host(const std::string& name);
  Host* find_host(const std::string& name);
  Host& any_host() { return *random_.pick(hosts_).second; }

  Instant now() const { return now_; }
  Duration elapsed() const { return now_ - start; }
  Random& random() { return random_; }
  // A seeded duration in [low, high].
  Duration between(Duration low, Duration high) { return Duration{random_.between(low.count(), high.count())}; }

  // Runs events until `done`, which is asked after each. False if `limit` passed first.
  bool run_until(const std::function<bool()>& done, Duration limit = 60s);
  void run_for(Duration span);
  // Runs `task` outside every process, so no fault cancels it.
  void after(Duration delay, Callback<> task) { schedule(nullptr, now_ + delay, std::move(task)); }
  // For invariants. It is told the one host whose state the event can have changed, or null if that is any.
  void after_each_event(Callback<const Host*> check) { check_ = std::move(check); }

  // Links have two directions, and these change both. A frame takes 50 to 500 microseconds, plus up to `extra`.
  void slow_link(const Host& a, const Host& b, Duration extra);
  // Frames and connects stall, and nobody is told.
  void cut_link(const Host& a, const Host& b);
  void cut_one_way(const Host& from, const Host& to);
  // Whole and fast again: what stalled arrives.
  void heal_link(const Host& a, const Host& b);
  // Breaks the connections between the two: frames on the way are lost, and both ends see a close.
  void reset_connections(const Host& a, const Host& b);
  // Cuts the host's links to all the hosts that exist.
  void isolate(const Host& host);
  void heal_all_links();

  // A hash of every event's time and every frame's bytes so far. Equal seeds must give equal traces.
  std::uint64_t trace() const { return trace_; }
  std::uint64_t event_count() const { return event_count_; }

  // The rest is for the simulator's own parts. An event waits while its owner is paused, and dies with it.
  Clock::Alarm schedule(Process* owner, Instant when, Callback<> task);
  void cancel(Clock::Alarm alarm);
  // The running event has no owner, but runs only this host's code.
  void confine_event_to(const Host& host) { actor_ = &host; }
  void release_held_events() { events_.merge(held_); }
  void add_to_trace(std::uint64_t value) { trace_ = Random{trace_ ^ value}.next(); }
  Fabric& fabric() { return *fabric_; }

 private:
  struct Event {
    Process* owner;
    Callback<> task;
  };
  static constexpr Instant start{1h};

  // False if no event is due by `limit`.
  bool step(Instant limit);
  void advance_to(Instant when);

  Random random_;
  Instant now_ = start;
  std::uint64_t next_sequence_ = 0;
  std::uint64_t event_count_ = 0;
  std::uint64_t events_at_this_instant_ = 0;
  std::uint64_t trace_ = 0;
  std::map<Clock::Alarm, Event> events_;
  std::map<Clock::Alarm, Event> held_;  // Fell due while their process was paused.
  std::unique_ptr<Fabric> fabric_;
  std::map<std::string, std::unique_ptr<Host>> hosts_;
  const Host* actor_ = nullptr;
  Callback<const Host*> check_;
};

}  // namespace klog::sim
