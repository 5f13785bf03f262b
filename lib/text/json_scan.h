// Finds JSON values in text without building them. Records must pass through with their digits, order and bytes
// unchanged, and by the million, which a parser that builds a tree cannot do.
// Threads: any.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace klog::text {

inline constexpr int max_json_depth = 256;

struct JsonScan {
  enum class Outcome : std::uint8_t { valid, truncated, malformed, too_deep };

  Outcome outcome = Outcome::valid;
  std::size_t length = 0;  // Of the value, or else of what comes before the fault.

  bool valid() const { return outcome == Outcome::valid; }
  // What is wrong with `text`, which was scanned.
  std::string fault(std::string_view text) const;
};

// Checks the value at the very start of `text` against RFC 8259, except that a string may hold bytes that are not
// UTF-8.
JsonScan scan_json(std::string_view text);
// The same for a text that must be one value and nothing else.
JsonScan scan_whole_json(std::string_view text);

// The functions below take only values that were found valid.

// The members of an object, or the elements of an array, as their JSON text.
class JsonItems {
 public:
  explicit JsonItems(std::string_view container) : rest_{container}, named_{container.starts_with('{')} {}

  // Moves to the next item; false if there is none.
  bool next();
  std::string_view name() const { return name_; }
  std::string_view value() const { return value_; }

 private:
  std::string_view rest_, name_, value_;
  bool named_;
};

// What a string stands for. Nothing if it holds half a surrogate pair, which UTF-8 cannot express.
std::optional<std::string> unescape_json(std::string_view string);

// Whether a value has line breaks or tabs in it, which minify_json() removes along with the other blanks.
bool is_laid_out(std::string_view value);
std::string minify_json(std::string_view value);

}  // namespace klog::text
