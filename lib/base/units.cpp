#include "base/units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <span>

#include "base/strings.h"

namespace klog {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t scale;
};

constexpr std::int64_t nanos(Duration duration) { return duration.count(); }

// From the smallest to the largest.
constexpr std::array<Unit, 7> duration_units{{{"ns", 1},
                                              {"us", nanos(1us)},
                                              {"ms", nanos(1ms)},
                                              {"s", nanos(1s)},
                                              {"m", nanos(1min)},
                                              {"h", nanos(1h)},
                                              {"d", nanos(24h)}}};
constexpr std::array<Unit, 5> binary_units{
    {{" B", 1}, {" KiB", 1L << 10}, {" MiB", 1L << 20}, {" GiB", 1L << 30}, {" TiB", 1L << 40}}};

constexpr std::string_view decimal_digits = "0123456789";

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(taken.size());
  return taken;
}

bool take_one_of(std::string_view& text, std::string_view allowed) {
  if (text.empty() || !allowed.contains(text.front())) return false;
  text.remove_prefix(1);
  return true;
}

struct Quantity {
  double number = 0;
  std::string_view unit;
};

// Takes "1.5h" off the front of "1.5h30m".
std::optional<Quantity> take_quantity(std::string_view& text) {
  Quantity quantity;
  const std::string_view number = take_while(text, "0123456789.");
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), quantity.number);
  if (error != std::errc{} || end != number.data() + number.size()) return std::nullopt;
  take_while(text, " ");
  quantity.unit = text.substr(0, text.find_first_of(decimal_digits));
  text.remove_prefix(quantity.unit.size());
  return quantity;
}

std::optional<double> size_scale(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t power = std::string_view{"kmgt"}.find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "i" || rest == "ib"))
    return std::nullopt;
  return std::pow(rest == "b" ? 1000 : 1024, static_cast<double>(power + 1));
}

std::string format_in_largest(std::int64_t amount, std::span<const Unit> units) {
  while (units.size() > 1 && amount / units.back().scale == 0) units = units.first(units.size() - 1);
  std::string number = fmt::format("{:.1f}", static_cast<double>(amount) / static_cast<double>(units.back().scale));
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  return number.append(units.back().name);
}

// Exactly `width` digits that make at most `max`.
std::optional<int> take_field(std::string_view& text, std::size_t width, unsigned max) {
  const auto value = text.size() < width ? std::nullopt : parse_integer<unsigned>(text.substr(0, width));
  if (!value || *value > max) return std::nullopt;
  text.remove_prefix(width);
  return static_cast<int>(*value);
}

std::optional<std::chrono::sys_days> take_date(std::string_view& text) {
  const auto year = take_field(text, 4, 9999);
  const auto month = year && take_one_of(text, "-") ? take_field(text, 2, 12) : std::nullopt;
  const auto day = month && take_one_of(text, "-") ? take_field(text, 2, 31) : std::nullopt;
  if (!day) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year{*year} / *month / *day;
  return date.ok() ? std::optional{std::chrono::sys_days{date}} : std::nullopt;
}

// "12:30", "12:30:05" or "12:30:05.250"
std::optional<std::chrono::milliseconds> take_time_of_day(std::string_view& text) {
  const auto hour = take_field(text, 2, 23);
  const auto minute = hour && take_one_of(text, ":") ? take_field(text, 2, 59) : std::nullopt;
  const auto second = take_one_of(text, ":") ? take_field(text, 2, 60) : 0;
  if (!minute || !second) return std::nullopt;
  std::string fraction{take_one_of(text, ".,") ? take_while(text, decimal_digits) : ""};
  fraction.resize(3, '0');
  return *hour * 1h + *minute * 1min + *second * 1s + parse_integer<int>(fraction).value_or(0) * 1ms;
}

// "", "Z", "+02", "+0200" or "+02:00"
std::optional<std::chrono::minutes> parse_zone(std::string_view text) {
  if (text.empty() || text == "Z" || text == "z") return 0min;
  const int sign = text.starts_with('-') ? -1 : 1;
  const auto hours = take_one_of(text, "+-") ? take_field(text, 2, 23) : std::nullopt;
  take_one_of(text, ":");
  const auto minutes = text.empty() ? 0 : take_field(text, 2, 59);
  if (!hours || !minutes || !text.empty()) return std::nullopt;
  return sign * (*hours * 1h + *minutes * 1min);
}

std::optional<Timestamp> parse_calendar_time(std::string_view text) {
  const auto date = take_date(text);
  const auto time = take_one_of(text, "Tt ") ? take_time_of_day(text) : 0ms;
  const auto zone = parse_zone(text);
  if (!date || !time || !zone) return std::nullopt;
  return Timestamp{(date->time_since_epoch() + *time - *zone).count()};
}

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  if (text == "0") return Duration{};
  double total = 0;
  std::string_view rest = text;
  do {
    const auto quantity = take_quantity(rest);
    const auto unit = std::ranges::find(duration_units, quantity ? quantity->unit : "", &Unit::name);
    if (unit == duration_units.end()) {
      return fail(ErrorCode::invalid_input, fmt::format("{} is not a duration", quote(text)),
                  "give a number and a unit, such as 500ms, 30s, 5m or 7d");
    }
    total += quantity->number * static_cast<double>(unit->scale);
  } while (!rest.empty());
  return total < static_cast<double>(nanos(forever)) ? Duration{std::llround(total)} : forever;
}

std::optional<Duration> parse_iso_duration(std::string_view word) {
  if (!word.starts_with('P') || word.ends_with('P') || word.ends_with('T')) return std::nullopt;
  word.remove_prefix(1);
  Duration sum{};
  const auto take = [&](char designator, char unit) {
    const std::size_t end = word.find_first_not_of("0123456789.");
    if (end == std::string_view::npos || word[end] != designator) return;
    const Result<Duration> part = parse_duration(fmt::format("{}{}", word.substr(0, end), unit));
    if (!part || *part > forever - sum) return;
    sum += *part;
    word.remove_prefix(end + 1);
  };
  take('D', 'd');
  if (word.starts_with('T')) {
    word.remove_prefix(1);
    take('H', 'h');
    take('M', 'm');
    take('S', 's');
  }
  return word.empty() ? std::optional{sum} : std::nullopt;
}

Result<std::int64_t> parse_size(std::string_view text) {
  std::string_view rest = text;
  const auto quantity = take_quantity(rest);
  const auto scale = quantity && rest.empty() ? size_scale(to_lower(quantity->unit)) : std::nullopt;
  const bool part_of_a_byte = scale == 1 && quantity->number != std::floor(quantity->number);
  if (!scale || part_of_a_byte || quantity->number * *scale >= 0x1p63) {
    return fail(ErrorCode::invalid_input, fmt::format("{} is not a size", quote(text)),
                "give bytes, or a number and a unit, such as 64KiB or 1GB");
  }
  return std::llround(quantity->number * *scale);
}

Result<Timestamp> parse_time(std::string_view text, Timestamp now) {
  if (text == "now") return now;
  if (text.starts_with('-')) {
    const Duration ago = KLOG_TRY(parse_duration(text.substr(1)));
    return Timestamp{raw(now) - to_millis(ago)};
  }
  if (const auto number = parse_integer<std::int64_t>(text))
    return Timestamp{text.size() >= 12 ? *number : *number * 1000};
  if (const auto time = parse_calendar_time(text)) return *time;
  return fail(ErrorCode::invalid_input, fmt::format("{} is not a time", quote(text)),
              "write it as 2025-12-25, 2025-12-25T08:30:00Z, epoch seconds or milliseconds, or -1h");
}

std::string format_duration(Duration duration) {
  return duration == Duration{} ? "0s" : format_in_largest(nanos(duration), duration_units);
}

std::string format_size(std::int64_t bytes) { return format_in_largest(bytes, binary_units); }

std::string format_time(Timestamp time) {
  const std::int64_t millis = (raw(time) % 1000 + 1000) % 1000;
  const std::time_t seconds = raw(time) / 1000 - (raw(time) % 1000 < 0 ? 1 : 0);
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, millis);
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace klog
