#include "sim/world/world.h"

#include "sim/world/fabric.h"
#include "sim/world/process.h"

namespace klog::sim {

World::World(std::uint64_t seed) : random_{seed}, fabric_{std::make_unique<Fabric>(*this)} {}

World::~World() {
  for (auto& [name, host] : hosts_) host->crash();
  // One at a time, because what a task owns may set or cancel alarms as it is destroyed.
  while (!events_.empty()) events_.extract(events_.begin());
}

Host& World::host(const std::string& name) {
  auto& host = hosts_[name];
  if (!host) host = std::make_unique<Host>(*this, name);
  return *host;
}

Host* World::find_host(const std::string& name) {
  const auto found = hosts_.find(name);
  return found == hosts_.end() ? nullptr : found->second.get();
}

bool World::run_until(const std::function<bool()>& done, Duration limit) {
  const Instant deadline = now_ + limit;
  while (!done()) {
    if (step(deadline)) continue;
    advance_to(deadline);
    return done();
  }
  return true;
}

void World::run_for(Duration span) {
  const Instant deadline = now_ + span;
  while (step(deadline)) continue;
  advance_to(deadline);
}

bool World::step(Instant limit) {
  if (events_.empty() || events_.begin()->first.when > limit) return false;
  auto node = events_.extract(events_.begin());
  Event& event = node.mapped();
  if (event.owner && !event.owner->alive()) return true;
  advance_to(node.key().when);
  if (event.owner && event.owner->paused()) {
    held_.insert(std::move(node));
    return true;
  }
  // Work takes no time here, so code that polls until a deadline has passed would run for ever.
  const bool time_moves = ++events_at_this_instant_ < 2'000'000;
  KLOG_ASSERT(time_moves, event.owner ? event.owner->host().name() : "the world");
  ++event_count_;
  add_to_trace(static_cast<std::uint64_t>(elapsed().count()) + node.key().sequence);
  actor_ = event.owner ? &event.owner->host() : nullptr;
  event.task();
  if (check_) check_(actor_);
  return true;
}

void World::advance_to(Instant when) {
  if (when <= now_) return;
  now_ = when;
  events_at_this_instant_ = 0;
}

Clock::Alarm World::schedule(Process* owner, Instant when, Callback<> task) {
  const Clock::Alarm alarm{.when = when, .sequence = next_sequence_++};
  events_.emplace(alarm, Event{.owner = owner, .task = std::move(task)});
  return alarm;
}

void World::cancel(Clock::Alarm alarm) {
  if (!events_.extract(alarm)) held_.extract(alarm);
}

void World::slow_link(const Host& a, const Host& b, Duration extra) {
  fabric_->route(a, b).extra_delay = fabric_->route(b, a).extra_delay = extra;
}

void World::cut_link(const Host& a, const Host& b) {
  cut_one_way(a, b);
  cut_one_way(b, a);
}

void World::cut_one_way(const Host& from, const Host& to) { fabric_->route(from, to).cut = true; }

void World::heal_link(const Host& a, const Host& b) {
  fabric_->route(a, b) = fabric_->route(b, a) = {};
  fabric_->stir();
}

void World::reset_connections(const Host& a, const Host& b) { fabric_->reset_connections(a, b); }

void World::isolate(const Host& host) {
  for (const auto& [name, other] : hosts_) {
    if (other.get() != &host) cut_link(host, *other);
  }
}

void World::heal_all_links() { fabric_->heal_all(); }

}  // namespace klog::sim
