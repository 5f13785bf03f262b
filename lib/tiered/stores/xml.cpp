#include "tiered/stores/xml.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include <fmt/format.h>

namespace klog::tiered::stores::xml {
namespace {

using Entity = std::pair<std::string_view, char>;
constexpr Entity entities[] = {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};

// Only ASCII: servers send other characters as they are, and no key of ours has any.
std::optional<char> character_of(std::string_view name) {
  if (const auto* known = std::ranges::find(entities, name, &Entity::first); known != std::end(entities)) {
    return known->second;
  }
  if (!name.starts_with('#')) return std::nullopt;
  const bool is_hex = name.starts_with("#x");
  name.remove_prefix(is_hex ? 2 : 1);
  unsigned code = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), code, is_hex ? 16 : 10);
  if (error != std::errc{} || end != name.data() + name.size() || code > 127) return std::nullopt;
  return static_cast<char>(code);
}

std::string unescape(std::string_view raw) {
  constexpr std::size_t longest_entity = 12;
  std::string plain;
  while (!raw.empty()) {
    const std::size_t end = raw.starts_with('&') ? raw.substr(0, longest_entity).find(';') : std::string_view::npos;
    const auto decoded = end == std::string_view::npos ? std::nullopt : character_of(raw.substr(1, end - 1));
    plain += decoded.value_or(raw.front());
    raw.remove_prefix(decoded ? end + 1 : 1);
  }
  return plain;
}

}  // namespace

std::vector<std::string_view> elements(std::string_view document, std::string_view name) {
  const std::string opening = fmt::format("<{}", name), closing = fmt::format("</{}>", name);
  std::vector<std::string_view> found;
  const auto take_until = [&document](std::string_view mark) -> std::optional<std::string_view> {
    const std::size_t at = document.find(mark);
    if (at == std::string_view::npos) return std::nullopt;
    const std::string_view before = document.substr(0, at);
    document.remove_prefix(at + mark.size());
    return before;
  };
  while (take_until(opening)) {
    if (document.substr(0, 1).find_first_of(">/ \t\r\n") != 0) continue;  // A longer name.
    const auto attributes = take_until(">");
    if (!attributes) break;
    const auto content = attributes->ends_with('/') ? std::string_view{} : take_until(closing);
    if (!content) break;
    found.push_back(*content);
  }
  return found;
}

std::string text(std::string_view document, std::string_view name) {
  const auto found = elements(document, name);
  return found.empty() ? std::string{} : unescape(found.front());
}

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto* entity = std::ranges::find(entities, c, &Entity::second);
    escaped += entity == std::end(entities) ? std::string{c} : fmt::format("&{};", entity->first);
  }
  return escaped;
}

}  // namespace klog::tiered::stores::xml
