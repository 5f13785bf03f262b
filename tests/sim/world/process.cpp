#include "sim/world/process.h"

#include "sim/world/fabric.h"
#include "sim/world/process_disk.h"
#include "sim/world/world.h"

namespace klog::sim {

Process::Process(Host& host)
    : host_{host}, world_{host.world()}, random_{world_.random().next()}, disk_{make_disk(*this)} {
  set_event_sink(*this);
}

Runtime Process::runtime() {
  return {.clock = *this, .network = *this, .disk = *disk_, .workers = *this, .random = random_, .logger = *this};
}

Instant Process::now() { return world_.now(); }
Timestamp Process::wall_time() { return host_.wall_time(); }
void Process::defer(Callback<> task) { world_.schedule(this, now(), std::move(task)); }
Clock::Alarm Process::set_alarm(Instant when, Callback<> task) { return world_.schedule(this, when, std::move(task)); }
void Process::cancel(Alarm alarm) { world_.cancel(alarm); }

Result<std::unique_ptr<Listener>> Process::listen(const Address& address,
                                                  Callback<std::unique_ptr<Connection>> on_accept) {
  return world_.fabric().listen(*this, address, std::move(on_accept));
}

void Process::connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) {
  world_.fabric().connect(*this, address, std::move(done));
}

// The loop goes on between a job and its completion, so what a sync covered may be out of date when it is reported.
void Process::submit(Lane lane, Callback<> job, Callback<> done) {
  Backlog none;  // Jobs of the remote lane overtake each other.
  Backlog& backlog = lane == Lane::remote ? none : lanes_[lane];
  const Duration longest = lane == Lane::remote ? host_.store_delay : host_.worker_delay();
  backlog.last_job = std::max(backlog.last_job, now()) + world_.between(1ns, longest / 2 + 1ns);
  backlog.last_completion = std::max(backlog.last_completion, backlog.last_job + world_.between(0ns, longest / 2));
  world_.schedule(this, backlog.last_job, std::move(job));
  if (done) world_.schedule(this, backlog.last_completion, std::move(done));
}

void Process::write(LogLevel level, std::string_view message) {
  if (alive_) host_.write_log(level, message);
}

void Process::take(Event event) {
  if (alive_ && host_.on_event) host_.on_event(event);
}

}  // namespace klog::sim
