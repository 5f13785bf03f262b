#include "config/properties.h"

#include <charconv>

#include "base/strings.h"

namespace klog::config {
namespace {

constexpr std::string_view key_ends = "=: \t\f";

std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

// Whether the text ends in a backslash that is not itself escaped.
bool ends_in_escape(std::string_view text) { return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 1; }

// Trims, but keeps a last blank that a backslash protects.
std::string_view trim_unescaped(std::string_view text) {
  const std::string_view inner = trim(text);
  const bool blank_follows = !inner.empty() && inner.end() != text.end();
  return blank_follows && ends_in_escape(inner) ? std::string_view{inner.data(), inner.size() + 1} : inner;
}

std::optional<std::uint32_t> take_utf16_unit(std::string_view& text) {
  std::uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  if (std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6) return std::nullopt;
  text.remove_prefix(6);
  return unit;
}

std::optional<std::string> unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (text.starts_with("\\u")) {
      auto point = take_utf16_unit(text);
      if (point && is_high_surrogate(*point)) point = join_surrogates(*point, take_utf16_unit(text).value_or(0));
      if (!point || !append_utf8(plain, *point)) return std::nullopt;
    } else if (text[0] == '\\' && text.size() > 1) {
      const std::size_t control = std::string_view{"tnrf"}.find(text[1]);
      plain += control == std::string_view::npos ? text[1] : "\t\n\r\f"[control];
      text.remove_prefix(2);
    } else {
      plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

std::string escape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t control = std::string_view{"\t\n\r\f"}.find(text[i]);
    const bool outer_blank = (i == 0 || i + 1 == text.size()) && trim(text.substr(i, 1)).empty();
    if (control != std::string_view::npos || outer_blank || special.contains(text[i])) escaped += '\\';
    escaped += control == std::string_view::npos ? text[i] : "tnrf"[control];
  }
  return escaped;
}

std::pair<std::string_view, std::string_view> split_entry(std::string_view entry) {
  std::size_t end = 0;
  while (end < entry.size() && !key_ends.contains(entry[end])) end += entry[end] == '\\' ? 2U : 1U;
  std::string_view value = trim_unescaped(entry.substr(std::min(end, entry.size())));
  if (value.starts_with('=') || value.starts_with(':')) value = trim_unescaped(value.substr(1));
  return {entry.substr(0, end), value};
}

}  // namespace

Result<Properties> parse_properties(std::string_view text) {
  if (text.size() > max_properties_size) {
    return fail(ErrorCode::invalid_config, "the file is larger than 1 MiB", "check that it is a .properties file");
  }
  if (text.contains('\0')) {
    return fail(ErrorCode::invalid_config, "the file is not text, or is UTF-16 without a byte order mark",
                "save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);

  Properties properties;
  for (int number = 1; !text.empty(); ++number) {
    std::string entry{trim_unescaped(take_line(text))};
    if (entry.empty() || entry[0] == '#' || entry[0] == '!') continue;
    for (; ends_in_escape(entry); ++number) {
      entry.pop_back();
      entry += trim_unescaped(take_line(text));
    }
    const auto [raw_key, raw_value] = split_entry(entry);
    auto key = unescape(raw_key);
    auto value = unescape(raw_value);
    if (!key || !value) {
      return fail(ErrorCode::invalid_config, fmt::format("line {} has a malformed \\u escape", number),
                  "write a plain backslash as \\\\");
    }
    if (key->empty()) return fail(ErrorCode::invalid_config, fmt::format("line {} has a value but no name", number));
    // `klog users hash NAME >> FILE` must not drop the users before it.
    if (*key == "sasl.static.users" && properties.contains(*key)) value->insert(0, properties[*key] + ',');
    properties.insert_or_assign(*std::move(key), *std::move(value));
  }
  return properties;
}

std::string format_properties(const Properties& properties) {
  std::string text;
  for (const auto& [key, value] : properties) text += escape(key, "\\=: #!") + '=' + escape(value, "\\") + '\n';
  // A reader would refuse the file for a zero byte, and drop a byte order mark that starts its first name.
  for (std::size_t at = 0; (at = text.find('\0', at)) != std::string::npos;) text.replace(at, 1, "\\u0000");
  return text.starts_with("\xef\xbb\xbf") ? '\n' + text : text;
}

}  // namespace klog::config
