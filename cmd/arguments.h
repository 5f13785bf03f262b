#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace klog::cmd {

// What a command was given. A flag goes by its first long name ("--partitions") and a positional by its own ("TOPIC");
// asking for a name that the command did not declare is a bug.
//
// A typed accessor gives nullopt where nothing was given, and an `invalid_usage` error that names the flag, the value
// and what is allowed where the value is bad:
//
//   const int count = KLOG_TRY(args.integer<int>("--count", 1)).value_or(3);
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  explicit Arguments(Values values) : values_{std::move(values)} {}

  bool has(std::string_view name) const { return !all(name).empty(); }
  // Every value, in the order given. What follows `--` goes by the command's `trailing`.
  const std::vector<std::string>& all(std::string_view name) const;
  std::optional<std::string> text(std::string_view name) const;
  // Whether --json or --output json was given.
  bool json() const { return has("--json") || text("--output") == "json"; }

  template <std::integral T>
  Result<std::optional<T>> integer(std::string_view name, T min = 0, T max = std::numeric_limits<T>::max()) const {
    constexpr auto widest = std::numeric_limits<std::int64_t>::max();
    const std::optional<std::int64_t> value = KLOG_TRY(bounded(
        name, static_cast<std::int64_t>(min), std::cmp_less(max, widest) ? static_cast<std::int64_t>(max) : widest));
    return value ? std::optional{static_cast<T>(*value)} : std::nullopt;
  }
  Result<std::optional<Duration>> duration(std::string_view name) const;
  // In bytes.
  Result<std::optional<std::int64_t>> size(std::string_view name, std::int64_t min = 0,
                                           std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  // Every `key=value` of a flag that repeats.
  Result<Pairs> pairs(std::string_view name) const;

  // args.choice<Color>("--color", {{"red", Color::red}, {"green", Color::green}})
  template <class T>
  Result<std::optional<T>> choice(std::string_view name,
                                  const std::vector<std::pair<std::string_view, T>>& choices) const {
    if (!has(name)) return std::nullopt;
    std::vector<std::string_view> words;
    for (const auto& [word, value] : choices) {
      if (word == text(name)) return value;
      words.push_back(word);
    }
    return not_among(name, words);
  }

  // The value as `parse`, a function from std::string_view to a Result, reads it.
  template <class Parse, class T = typename std::invoke_result_t<Parse, std::string_view>::value_type>
  Result<std::optional<T>> parsed(std::string_view name, Parse parse) const {
    if (!has(name)) return std::nullopt;
    Result<T> value = parse(all(name).back());
    if (!value) return bad_value(name, value.error());
    return *std::move(value);
  }

  // Fails if more than one of `names` was given.
  Status at_most_one_of(const std::vector<std::string_view>& names) const;

 private:
  Result<std::optional<std::int64_t>> bounded(std::string_view name, std::int64_t min, std::int64_t max) const;
  std::unexpected<Error> not_among(std::string_view name, const std::vector<std::string_view>& words) const;
  static std::unexpected<Error> bad_value(std::string_view name, const Error& error);

  Values values_;
};

// `return usage_error(cause, fix)` ends a command with status 2.
inline std::unexpected<Error> usage_error(std::string cause, std::string fix = {}) {
  return fail(ErrorCode::invalid_usage, std::move(cause), std::move(fix));
}

// An environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

}  // namespace klog::cmd
