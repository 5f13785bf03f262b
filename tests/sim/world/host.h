#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/runtime.h"
#include "sim/world/file_system.h"

namespace klog::sim {

class Process;
class World;

// A machine with one disk and at most one process. Its name is its network address: it may listen under any host
// name, and for it "localhost" and "127.0.0.1" mean itself.
//
// A fault kills the process but destroys none of its objects. Their owner does that afterwards, at leisure. The dead
// Runtime stays valid and inert: its callbacks never run, its sends go nowhere and its writes fail.
class Host {
 public:
  static constexpr Duration usual_worker_delay = 2ms, usual_store_delay = 20ms;

  Host(World& world, std::string name);
  ~Host();

  const std::string& name() const { return name_; }
  Address address(std::uint16_t port) const { return {.host = name_, .port = port}; }
  World& world() const { return world_; }

  // That of the running process. If there is none, this switches the machine on and starts one.
  // So ask again after a crash or a power cut, rather than keeping a reference to a part.
  Runtime runtime();
  bool running() const { return process_ != nullptr; }
  bool powered() const { return powered_; }

  // kill -9: peers see their connections close and new ones refused, locks are released, the page cache survives.
  void crash();
  // Also loses what was not synced. Peers hear nothing; once the machine is back, their next frame brings a reset.
  // Returns whether anything was lost.
  bool cut_power(Loss loss = Loss::seeded);
  // SIGSTOP and SIGCONT. Time goes on, so alarms ring late.
  void pause();
  void resume();

  // For faults of the disk, and for looking at files.
  FileSystem& files() { return files_; }
  // A worker takes up to this long over each job.
  void set_worker_delay(Duration longest) { worker_delay_ = longest; }
  Duration worker_delay() const { return worker_delay_; }
  // And up to this long over a call to an object store.
  Duration store_delay = usual_store_delay;
  void shift_wall_clock(Duration by) { wall_clock_shift_ += by; }
  Timestamp wall_time() const;

  // The last lines that its processes logged, oldest first.
  const std::deque<std::string>& log() const { return log_; }
  bool logged(std::string_view text) const;
  void write_log(LogLevel level, std::string_view message);
  // Optional. It hears what its processes tell.
  Callback<const Event&> on_event;

 private:
  World& world_;
  std::string name_;
  FileSystem files_;
  bool powered_ = true;
  Duration worker_delay_ = usual_worker_delay;
  Duration wall_clock_shift_{};
  std::deque<std::string> log_;
  std::vector<std::unique_ptr<Process>> processes_;  // The dead too: their objects may still refer to them.
  Process* process_ = nullptr;
};

}  // namespace klog::sim
