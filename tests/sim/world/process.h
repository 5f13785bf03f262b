#pragma once

#include <map>
#include <memory>

#include "runtime/runtime.h"

namespace klog::sim {

class Host;
class World;

// One run of a program on a Host: the seam, as that program sees it.
class Process final : public Clock, public Network, public Workers, public Logger, private EventSink {
 public:
  explicit Process(Host& host);

  Runtime runtime();
  Host& host() const { return host_; }

  bool alive() const { return alive_; }
  void kill() { alive_ = false; }
  bool paused() const { return paused_; }
  void set_paused(bool paused) { paused_ = paused; }

  Instant now() override;
  Timestamp wall_time() override;
  void defer(Callback<> task) override;
  Alarm set_alarm(Instant when, Callback<> task) override;
  void cancel(Alarm alarm) override;

  Result<std::unique_ptr<Listener>> listen(const Address& address,
                                           Callback<std::unique_ptr<Connection>> on_accept) override;
  void connect(const Address& address, Callback<Result<std::unique_ptr<Connection>>> done) override;

  void submit(Lane lane, Callback<> job, Callback<> done) override;

 private:
  struct Backlog {
    Instant last_job, last_completion;
  };

  void write(LogLevel level, std::string_view message) override;
  void take(Event event) override;

  Host& host_;
  World& world_;
  bool alive_ = true;
  bool paused_ = false;
  Random random_;
  std::unique_ptr<Disk> disk_;
  std::map<Lane, Backlog> lanes_;
};

}  // namespace klog::sim
