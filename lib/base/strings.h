// Small things that parsers and error messages share. Letter case means ASCII's.
#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace klog {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
// In lower case and without '-' and '_', so that DescribeConfigs, DESCRIBE_CONFIGS and describe-configs are one word.
std::string fold_word(std::string_view word);
// Whether all of `text` is ASCII letters, digits and characters of `others`.
bool is_made_of(std::string_view text, std::string_view others);
// Of a profile or a dev cluster: safe as a file's name, and never taken for a flag.
inline constexpr std::size_t longest_plain_name = 64;
bool is_plain_name(std::string_view name);
// The trimmed items of a list such as "a, b,,c", without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, char separator = ',');

// A decimal number that is the whole text and fits T.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <std::integral T>
std::optional<T> parse_integer(std::string_view text) {
  return parse_number<T>(text);
}

constexpr bool is_high_surrogate(char32_t unit) { return unit >= 0xd800 && unit < 0xdc00; }

// The character of a UTF-16 pair; `high` itself, which is no character, if `low` is not a second half.
constexpr char32_t join_surrogates(char32_t high, char32_t low) {
  return low >= 0xdc00 && low < 0xe000 ? 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00) : high;
}

// False, with nothing appended, if `point` is no character.
bool append_utf8(std::string& out, char32_t point);

// The length of the UTF-8 character at the start of `bytes`; 0 if there is no valid one.
std::size_t utf8_length(std::string_view bytes);
bool is_utf8(std::string_view bytes);
// Safe for a terminal or a log line: control characters and bytes that are not UTF-8 become \n, \t, \r or \xNN.
std::string printable(std::string_view bytes);
// Somebody's text inside a message: printable, in single quotes, and cut if it is very long.
std::string quote(std::string_view bytes);

// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace klog
