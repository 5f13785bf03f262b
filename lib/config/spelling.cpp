#include "config/spelling.h"

#include <algorithm>
#include <cctype>

#include "base/strings.h"
#include "base/units.h"

namespace klog::config {
namespace {

struct TimeUnit {
  std::string_view suffix, word;
  Duration length;
};

constexpr TimeUnit time_units[] = {
    {".ms", "milliseconds", 1ms}, {".seconds", "seconds", 1s}, {".minutes", "minutes", 1min}, {".hours", "hours", 1h}};

Result<std::int64_t> count_time_units(std::string_view text, const TimeUnit& unit) {
  const Duration duration = KLOG_TRY(parse_duration(text));
  if (duration >= forever) {
    return fail(ErrorCode::invalid_usage, fmt::format("{} is 100 years or more", quote(text)), "give a plain number");
  }
  if (duration % unit.length == Duration{}) return duration / unit.length;
  return fail(ErrorCode::invalid_usage, fmt::format("{} is no whole number of {}", quote(text), unit.word));
}

}  // namespace

Result<std::string> without_unit(std::string_view name, std::string_view value) {
  const std::string_view text = trim(value);
  const bool has_unit = !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0 &&
                        std::isalpha(static_cast<unsigned char>(text.back())) != 0;
  const auto* unit =
      std::ranges::find_if(time_units, [&](const TimeUnit& each) { return name.ends_with(each.suffix); });
  const bool is_time = unit != std::end(time_units);
  const bool is_size = name.contains(".bytes") || name.ends_with("buffer.size");
  if (!has_unit || (!is_time && !is_size)) return std::string{value};

  const Result<std::int64_t> number = is_time ? count_time_units(text, *unit) : parse_size(text);
  if (number) return std::to_string(*number);
  return fail(ErrorCode::invalid_usage, fmt::format("{}: {}", printable(name), number.error().cause),
              number.error().fix);
}

Result<std::string> expand_variables(std::string_view value, const std::function<const char*(const char*)>& look_up) {
  std::string expanded;
  for (std::size_t start = 0; (start = value.find(variable_opening)) != std::string_view::npos;) {
    expanded += value.substr(0, start);
    value.remove_prefix(start + variable_opening.size());
    const std::size_t end = value.find('}');
    if (end == std::string_view::npos)
      return fail(ErrorCode::invalid_usage, "a ${env: lacks its }", "write ${env:VAR}");
    const std::string variable{value.substr(0, end)};
    const char* content = look_up(variable.c_str());
    if (content == nullptr) {
      return fail(ErrorCode::invalid_usage, fmt::format("the environment variable {} is not set", quote(variable)),
                  "export it");
    }
    expanded += content;
    value.remove_prefix(end + 1);
  }
  return expanded.append(value);
}

}  // namespace klog::config
