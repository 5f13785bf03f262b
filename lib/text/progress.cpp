#include "text/progress.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "base/units.h"
#include "text/width.h"

namespace klog::text {
namespace {

constexpr Duration rate_window = 5s;
constexpr std::size_t shortest_bar = 8, longest_bar = 40;

// "7s", "2m05s", "3h20m"
std::string clock_time(Duration duration) {
  const std::int64_t seconds = std::chrono::ceil<std::chrono::seconds>(duration).count();
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
}

}  // namespace

double fraction_of(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? std::clamp(static_cast<double>(part) / static_cast<double>(whole), 0.0, 1.0) : 1.0;
}

std::string with_thousands(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > (number < 0 ? 4U : 3U);) digits.insert(end -= 3, ",");
  return digits;
}

std::string draw_bar(double fraction, std::size_t width, bool unicode) {
  constexpr std::array<std::string_view, 9> blocks{" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  auto eighths = static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(width * 8)));
  std::string bar;
  for (std::size_t column = 0; column < width; ++column) {
    const std::size_t filled = std::min<std::size_t>(eighths, 8);
    bar += unicode || filled == 0 ? blocks[filled] : "#";
    eighths -= filled;
  }
  return bar;
}

void ProgressLine::observe(Instant now, Reading reading) {
  if (!samples_.empty() && samples_.back().reading.activity != reading.activity) samples_.clear();
  while (samples_.size() > 1 && now - samples_.front().time > rate_window) samples_.pop_front();
  samples_.push_back({now, reading});
}

std::string ProgressLine::draw(std::size_t width, bool unicode) const {
  const Reading& last = samples_.back().reading;
  const std::string count =
      last.counts_bytes ? format_size(last.records)
                        : fmt::format("{} record{}", with_thousands(last.records), last.records == 1 ? "" : "s");
  std::string figures = count;
  if (samples_.size() > 1) {
    const auto gained = static_cast<double>(last.records - samples_.front().reading.records);
    const std::int64_t rate = std::llround(std::max(gained, 0.0) / seconds_observed());
    figures += fmt::format("  {}/s", last.counts_bytes ? format_size(rate) : with_thousands(rate));
  }
  if (const auto left = time_left()) figures += fmt::format("  {} left", clock_time(*left));

  std::string line = fmt::format("{} ", last.activity);
  if (last.fraction) {
    // Room for large figures is set aside, so that the bar keeps its length as they change.
    const std::size_t taken = line.size() + std::max<std::size_t>(figures.size(), 44) + 9;
    if (width >= taken + shortest_bar) {
      line += fmt::format("[{}] ", draw_bar(*last.fraction, std::min(width - taken, longest_bar), unicode));
    }
    line += fmt::format("{:3}%  ", static_cast<int>(*last.fraction * 100));
  }
  // Beside a percentage, the count says least.
  if (last.fraction && figures != count && display_width(line + figures) > width) figures.erase(0, count.size() + 2);
  line += figures;
  while (display_width(line) > width) line.resize(line.contains("  ") ? line.rfind("  ") : 0);
  return line;
}

std::optional<Duration> ProgressLine::time_left() const {
  const std::optional<double> before = samples_.front().reading.fraction, now = samples_.back().reading.fraction;
  if (!before || !now || *now <= *before) return std::nullopt;
  const std::chrono::duration<double> left{(1 - *now) / (*now - *before) * seconds_observed()};
  return left < 1000h ? std::optional{std::chrono::round<std::chrono::milliseconds>(left)} : std::nullopt;
}

double ProgressLine::seconds_observed() const {
  return std::chrono::duration<double>{std::max<Duration>(samples_.back().time - samples_.front().time, 1us)}.count();
}

}  // namespace klog::text
