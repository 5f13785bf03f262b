#include "cmd/arguments.h"

#include <cstdlib>

#include <fmt/ranges.h>

#include "base/assert.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/suggest.h"
#include "runtime/posix/process.h"

namespace klog::cmd {

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  const auto found = values_.find(name);
  KLOG_ASSERT(found != values_.end(), name);
  return found->second;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  return has(name) ? std::optional{all(name).back()} : std::nullopt;
}

Result<std::optional<Duration>> Arguments::duration(std::string_view name) const {
  return parsed(name, parse_duration);
}

Result<std::optional<std::int64_t>> Arguments::size(std::string_view name, std::int64_t min, std::int64_t max) const {
  return parsed(name, [&](std::string_view word) -> Result<std::int64_t> {
    const std::int64_t bytes = KLOG_TRY(parse_size(word));
    if (bytes >= min && bytes <= max) return bytes;
    return usage_error(fmt::format("{} is out of range", quote(word)),
                       fmt::format("give a size from {} to {}", format_size(min), format_size(max)));
  });
}

Result<Arguments::Pairs> Arguments::pairs(std::string_view name) const {
  Pairs pairs;
  for (const std::string& word : all(name)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0) {
      return usage_error(fmt::format("{}: {} is not a key with a value", name, quote(word)), "write it as key=value");
    }
    pairs.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return pairs;
}

Status Arguments::at_most_one_of(const std::vector<std::string_view>& names) const {
  std::vector<std::string_view> given = names;
  std::erase_if(given, [this](std::string_view name) { return !has(name); });
  if (given.size() < 2) return {};
  return usage_error(fmt::format("{} and {} do not go together", given[0], given[1]), "leave one of them out");
}

Result<std::optional<std::int64_t>> Arguments::bounded(std::string_view name, std::int64_t min,
                                                       std::int64_t max) const {
  return parsed(name, [&](std::string_view word) -> Result<std::int64_t> {
    const auto value = parse_integer<std::int64_t>(word);
    if (value && *value >= min && *value <= max) return *value;
    const bool open_ended = max == std::numeric_limits<std::int64_t>::max();
    return usage_error(fmt::format("{} is {}", quote(word), value ? "out of range" : "not a whole number"),
                       open_ended ? fmt::format("give a number of {} or more", min)
                                  : fmt::format("give a number from {} to {}", min, max));
  });
}

std::unexpected<Error> Arguments::not_among(std::string_view name, const std::vector<std::string_view>& words) const {
  const std::string& given = all(name).back();
  const auto meant = likely_meant(given, words);
  return usage_error(fmt::format("{}: {} is not a choice", name, quote(given)),
                     fmt::format("give one of {}{}", fmt::join(words, ", "),
                                 meant ? fmt::format(" (did you mean '{}'?)", *meant) : ""));
}

std::unexpected<Error> Arguments::bad_value(std::string_view name, const Error& error) {
  return usage_error(fmt::format("{}: {}", name, error.cause), error.fix);
}

std::optional<std::string> environment(const char* name) {
  std::string value = posix::environment_variable(name);
  return value.empty() ? std::nullopt : std::optional{std::move(value)};
}

}  // namespace klog::cmd
