#include "text/json_scan.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include <fmt/format.h>

#include "base/strings.h"
#include "text/unicode.h"

namespace klog::text {
namespace {

constexpr bool is_json_blank(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

// How many bytes at the start of `text` are neither a quote, a backslash nor a control character.
std::size_t literal_prefix(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto has_byte_below = [](std::uint64_t word, std::uint64_t limit) { return (word - ones * limit) & ~word; };
  std::size_t length = 0;
  for (std::uint64_t word = 0; length + sizeof word <= text.size(); length += sizeof word) {
    std::memcpy(&word, text.data() + length, sizeof word);
    const std::uint64_t found =
        has_byte_below(word, ' ') | has_byte_below(word ^ ones * '"', 1) | has_byte_below(word ^ ones * '\\', 1);
    if ((found & ones * 0x80) != 0) break;
  }
  for (; length < text.size(); ++length) {
    if (static_cast<unsigned char>(text[length]) < ' ' || text[length] == '"' || text[length] == '\\') break;
  }
  return length;
}

// Each rule of the grammar moves past what it matches, or gives false and stays at the byte that does not fit.
class JsonGrammar {
 public:
  explicit JsonGrammar(std::string_view text) : text_{text} {}

  JsonScan scan() {
    using enum JsonScan::Outcome;
    if (value()) return {valid, at_};
    return {depth_ > max_json_depth ? too_deep : at_ == text_.size() ? truncated : malformed, at_};
  }

 private:
  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  bool take_if(bool fits) {
    at_ += fits ? 1 : 0;
    return fits;
  }
  bool take(char wanted) { return take_if(peek() == wanted); }
  bool take_after_blanks(char wanted) {
    skip_blanks();
    return take(wanted);
  }
  void skip_blanks() {
    while (is_json_blank(peek())) ++at_;
  }

  bool value() {
    switch (peek()) {
      case '{':
        return container('}');
      case '[':
        return container(']');
      case '"':
        return string();
      case 't':
        return word("true");
      case 'f':
        return word("false");
      case 'n':
        return word("null");
      default:
        return number();
    }
  }

  bool container(char closer) {
    if (++depth_ > max_json_depth) return false;
    ++at_;
    if (!take_after_blanks(closer)) {
      do {
        skip_blanks();
        if (closer == '}' && !(string() && take_after_blanks(':'))) return false;
        skip_blanks();
        if (!value()) return false;
      } while (take_after_blanks(','));
      if (!take(closer)) return false;
    }
    --depth_;
    return true;
  }

  bool string() {
    if (!take('"')) return false;
    do {
      at_ += literal_prefix(text_.substr(at_));
      if (take('"')) return true;
    } while (take('\\') && escape());
    return false;
  }

  bool escape() {
    if (!take('u')) return take_if(std::string_view{"\"\\/bfnrt"}.contains(peek()));
    const auto hex_digit = [this] { return take_if(std::isxdigit(static_cast<unsigned char>(peek())) != 0); };
    for (int count = 0; count < 4; ++count) {
      if (!hex_digit()) return false;
    }
    return true;
  }

  bool word(std::string_view letters) {
    return std::ranges::all_of(letters, [this](char letter) { return take(letter); });
  }

  bool number() {
    take('-');
    if (!take('0') && !digits()) return false;
    if (take('.') && !digits()) return false;
    if (!take('e') && !take('E')) return true;
    if (!take('+')) take('-');
    return digits();
  }

  bool digits() {
    const std::size_t start = at_;
    while (peek() >= '0' && peek() <= '9') ++at_;
    return at_ > start;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

void drop_json_blanks(std::string_view& text) {
  while (!text.empty() && is_json_blank(text.front())) text.remove_prefix(1);
}

// Takes a value, and the blanks on both sides of it, off the front.
std::string_view take_json_value(std::string_view& text) {
  drop_json_blanks(text);
  const std::string_view value = text.substr(0, scan_json(text).length);
  text.remove_prefix(value.size());
  drop_json_blanks(text);
  return value;
}

// Takes "\uXXXX" off the front.
char32_t take_code_unit(std::string_view& text) {
  std::uint32_t unit = 0;
  std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  text.remove_prefix(6);
  return unit;
}

}  // namespace

std::string JsonScan::fault(std::string_view text) const {
  if (outcome == Outcome::too_deep) return fmt::format("JSON nests deeper than {} levels", max_json_depth);
  if (outcome == Outcome::truncated) return "the JSON ends too early";
  const std::string_view near = text.substr(length, 24);
  return fmt::format("the JSON is malformed at {}", quote(near.substr(0, near.find_first_of("\r\n", 1))));
}

JsonScan scan_json(std::string_view text) { return JsonGrammar{text}.scan(); }

JsonScan scan_whole_json(std::string_view text) {
  JsonScan scan = scan_json(text);
  if (scan.valid() && scan.length < text.size()) scan.outcome = JsonScan::Outcome::malformed;
  return scan;
}

bool JsonItems::next() {
  if (rest_.size() < 2) return false;  // Only the closing bracket is left.
  rest_.remove_prefix(1);              // The opening bracket, or a comma.
  value_ = take_json_value(rest_);
  if (named_ && !value_.empty()) {
    rest_.remove_prefix(1);
    name_ = std::exchange(value_, take_json_value(rest_));
  }
  return !value_.empty();
}

std::optional<std::string> unescape_json(std::string_view string) {
  constexpr std::string_view letters = "\"\\/bfnrt", meanings = "\"\\/\b\f\n\r\t";
  std::string_view rest = string.substr(1, string.size() - 2);
  std::string bytes;
  bytes.reserve(rest.size());
  for (std::size_t slash = rest.find('\\'); slash != std::string_view::npos; slash = rest.find('\\')) {
    bytes += rest.substr(0, slash);
    rest.remove_prefix(slash);
    if (rest[1] != 'u') {
      bytes += meanings[letters.find(rest[1])];
      rest.remove_prefix(2);
      continue;
    }
    char32_t point = take_code_unit(rest);
    if (is_high_surrogate(point) && rest.starts_with("\\u")) point = join_surrogates(point, take_code_unit(rest));
    if (!append_utf8(bytes, point)) return std::nullopt;
  }
  bytes += rest;
  return bytes;
}

bool is_laid_out(std::string_view value) {
  return value.contains('\n') || value.contains('\r') || value.contains('\t');
}

std::string minify_json(std::string_view value) {
  std::string compact;
  while (!value.empty()) {
    const std::size_t length = value.front() == '"' ? scan_json(value).length : 1;
    if (!is_json_blank(value.front())) compact += value.substr(0, length);
    value.remove_prefix(length);
  }
  return compact;
}

}  // namespace klog::text
