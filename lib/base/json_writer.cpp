#include "base/json_writer.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/strings.h"

namespace klog {
namespace {

// How many bytes at the start of `text` are ASCII that stands for itself in a JSON string.
std::size_t plain_json_prefix(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::size_t length = 0;
  // Eight bytes at a time: a subtraction sets the top bit of a byte that is below a space, a quote or a backslash,
  // and an addition that of DEL.
  for (; length + 8 <= text.size(); length += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + length, 8);
    const std::uint64_t flags =
        word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    if ((flags & ones * 0x80) != 0) break;
  }
  for (; length < text.size(); ++length) {
    const auto byte = static_cast<unsigned char>(text[length]);
    if (byte < ' ' || byte >= 0x7f || byte == '"' || byte == '\\') break;
  }
  return length;
}

// Appends the first character of `text`, which is not plain, and returns how many bytes it took.
std::size_t append_json_character(std::string& out, std::string_view text) {
  constexpr std::string_view named = "\"\\\n\r\t", names = "\"\\nrt";
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte >= 0x80) {
    const std::size_t length = utf8_length(text);
    // JSON allows the C1 controls as they are, but some terminals obey them.
    if (const auto second = static_cast<unsigned char>(text[length > 1 ? 1 : 0]); byte == 0xc2 && second < 0xa0) {
      out += fmt::format("\\u{:04x}", second);
      return 2;
    }
    out += length > 0 ? text.substr(0, length) : "\uFFFD";
    return length > 0 ? length : 1;
  }
  if (const std::size_t index = named.find(text[0]); index != std::string_view::npos) {
    out += '\\';
    out += names[index];
  } else {
    out += fmt::format("\\u{:04x}", byte);
  }
  return 1;
}

JsonWriter& write_json_number(JsonWriter& json, auto amount) {
  std::array<char, 32> digits;
  return json.raw({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), amount).ptr});
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  out_ += json;
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  separate();
  out_ += '"';
  while (!text.empty()) {
    const std::size_t plain = plain_json_prefix(text);
    out_.append(text.data(), plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_json_character(out_, text));
  }
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  out_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::number(std::int64_t amount) { return write_json_number(*this, amount); }
JsonWriter& JsonWriter::number(std::uint64_t amount) { return write_json_number(*this, amount); }
JsonWriter& JsonWriter::number(double amount) {
  return std::isfinite(amount) ? write_json_number(*this, amount) : null();
}

void JsonWriter::separate() {
  if (std::exchange(after_value_, true)) out_ += ',';
}

}  // namespace klog
