#include "sim/world/host.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sim/world/fabric.h"
#include "sim/world/process.h"
#include "sim/world/world.h"

namespace klog::sim {
namespace {

constexpr std::size_t kept_log_lines = 500;
constexpr std::int64_t wall_time_at_start = 1'800'000'000'000;  // January 2027.

const char* log_setting() {
  static const char* const setting = std::getenv("KLOG_SIM_LOG");
  return setting;
}

}  // namespace

Host::Host(World& world, std::string name)
    : world_{world}, name_{std::move(name)}, files_{world.random(), [this] { crash(); }} {}

Host::~Host() = default;

Runtime Host::runtime() {
  if (!process_) {
    process_ = processes_.emplace_back(std::make_unique<Process>(*this)).get();
    if (log_setting() && log_setting() == std::string_view{"debug"}) process_->set_level(LogLevel::debug);
    if (!std::exchange(powered_, true)) world_.fabric().stir();
  }
  return process_->runtime();
}

void Host::crash() {
  if (!process_) return;
  Process& process = *std::exchange(process_, nullptr);
  process.kill();
  files_.release_locks();
  world_.release_held_events();
  world_.fabric().close_all_of(process);
}

bool Host::cut_power(Loss loss) {
  powered_ = false;
  world_.fabric().silence(*this);
  crash();
  return files_.lose_unsynced(loss);
}

void Host::pause() {
  if (process_) process_->set_paused(true);
}

void Host::resume() {
  if (process_) process_->set_paused(false);
  world_.release_held_events();
  world_.fabric().stir();
}

Timestamp Host::wall_time() const {
  return Timestamp{wall_time_at_start + to_millis(world_.elapsed() + wall_clock_shift_)};
}

bool Host::logged(std::string_view text) const {
  return std::ranges::any_of(log_, [text](const std::string& line) { return line.contains(text); });
}

void Host::write_log(LogLevel level, std::string_view message) {
  static constexpr std::array levels{"DEBUG", "INFO", "WARN", "ERROR"};
  const std::int64_t micros = world_.elapsed() / 1us;
  if (log_.size() == kept_log_lines) log_.pop_front();
  log_.push_back(fmt::format("{:4}.{:06} {} {} {}", micros / 1'000'000, micros % 1'000'000, name_,
                             levels.at(std::to_underlying(level)), message));
  if (log_setting()) fmt::print(stderr, "{}\n", log_.back());
}

}  // namespace klog::sim
