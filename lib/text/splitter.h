// Cuts an input that comes in blocks into the pieces that become records.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "text/unicode.h"

namespace klog::text {

// The longest line, object or file that can be one record. It bounds memory; a topic's own limit is far lower.
inline constexpr std::size_t max_piece_size = std::size_t{64} << 20;

enum class Framing : std::uint8_t {
  lines,      // Text, with LF or CRLF at the ends of its lines.
  delimited,  // Exact bytes between delimiters.
  json,       // Text: objects, one after the other or in arrays.
  whole,      // Exact bytes, all in one piece.
};

// Errors are `invalid_input`, and the splitter is of no use after one.
class Splitter {
 public:
  // `delimiter` is for Framing::delimited, and is then not empty.
  Splitter(Framing framing, std::string_view delimiter);

  // Invalidates the pieces given so far.
  void feed(std::string_view block, bool last);
  // Nothing until more is fed. A piece of JSON has been found valid.
  Result<std::optional<std::string_view>> next();
  // The line on which the last piece began, or the error is; the number of the piece where there are no lines.
  std::uint64_t line() const { return line_; }

 private:
  // Where the JSON stands: what may come next.
  enum class Place : std::uint8_t { top, array_opened, after_element, after_comma };

  std::string_view rest() const { return std::string_view{buffer_}.substr(start_); }
  std::optional<std::string_view> next_delimited();
  std::optional<std::string_view> take_remainder();
  Result<std::optional<std::string_view>> next_json();
  Status skip_to_object();
  bool worth_rescanning() const;
  std::string_view take_counting_lines(std::size_t length);

  Framing framing_;
  std::string delimiter_;
  TextDecoder decoder_;
  Status decoded_;  // An error is told once the pieces before it have been given.
  std::string buffer_;
  std::size_t start_ = 0;     // Of the next piece.
  std::size_t searched_ = 0;  // Bytes from `start_` that are known not to complete it.
  bool ended_ = false;
  Place place_ = Place::top;
  std::uint64_t line_ = 1;
  std::uint64_t next_line_ = 1;
};

}  // namespace klog::text
