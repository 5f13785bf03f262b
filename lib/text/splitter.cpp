#include "text/splitter.h"

#include <algorithm>

#include "base/strings.h"
#include "base/units.h"
#include "text/json_scan.h"

namespace klog::text {

Splitter::Splitter(Framing framing, std::string_view delimiter)
    : framing_{framing}, delimiter_{framing == Framing::delimited ? delimiter : "\n"} {}

void Splitter::feed(std::string_view block, bool last) {
  buffer_.erase(0, std::exchange(start_, 0));
  if (framing_ == Framing::lines || framing_ == Framing::json) {
    decoded_ = decoder_.decode(block, last, buffer_);
  } else {
    buffer_ += block;
  }
  ended_ = last && decoded_;
}

Result<std::optional<std::string_view>> Splitter::next() {
  line_ = next_line_;
  std::optional<std::string_view> piece;
  if (framing_ == Framing::json) {
    piece = KLOG_TRY(next_json());
  } else if (framing_ == Framing::whole) {
    if (ended_ && line_ == 1) piece = take_remainder();
  } else {
    piece = next_delimited();
    if (piece && framing_ == Framing::lines && piece->ends_with('\r')) piece->remove_suffix(1);
  }
  if (piece.value_or(rest()).size() > max_piece_size) {
    return fail(ErrorCode::invalid_input, fmt::format("a record is longer than {}", format_size(max_piece_size)),
                "check --input and -D, which say where a record ends");
  }
  if (!piece && !decoded_) return fail(decoded_.error());
  return piece;
}

std::optional<std::string_view> Splitter::next_delimited() {
  const std::string_view bytes = rest();
  const std::size_t end =
      delimiter_.size() == 1 ? bytes.find(delimiter_[0], searched_) : bytes.find(delimiter_, searched_);
  if (end == std::string_view::npos) {
    if (ended_ && !bytes.empty()) return take_remainder();
    searched_ = bytes.size() - std::min(bytes.size(), delimiter_.size() - 1);
    return std::nullopt;
  }
  start_ += end + delimiter_.size();
  searched_ = 0;
  ++next_line_;
  return bytes.substr(0, end);
}

std::optional<std::string_view> Splitter::take_remainder() {
  const std::string_view bytes = rest();
  start_ = buffer_.size();
  ++next_line_;
  return bytes;
}

Result<std::optional<std::string_view>> Splitter::next_json() {
  KLOG_TRY(skip_to_object());
  if (rest().empty()) {
    if (ended_ && place_ != Place::top) return fail(ErrorCode::invalid_input, "the JSON ends inside its array");
    return std::nullopt;
  }
  if (!worth_rescanning()) return std::nullopt;

  const std::string_view bytes = rest();
  const JsonScan scan = scan_json(bytes);
  if (scan.outcome == JsonScan::Outcome::truncated && !ended_) {
    searched_ = bytes.size();
    return std::nullopt;
  }
  if (!scan.valid()) {
    // A line that lacks its closing brace shows only on the next one, so name the line where the object began too.
    take_counting_lines(scan.length);
    const bool elsewhere = next_line_ != line_ && scan.outcome != JsonScan::Outcome::truncated;
    return fail(ErrorCode::invalid_input,
                scan.fault(bytes) + (elsewhere ? fmt::format(" on line {}", next_line_) : ""));
  }
  searched_ = 0;
  if (place_ != Place::top) place_ = Place::after_element;
  return take_counting_lines(scan.length);
}

// Moves past blanks and the punctuation of an array, to an opening brace or the end of what was fed.
Status Splitter::skip_to_object() {
  for (; !rest().empty(); take_counting_lines(1), line_ = next_line_) {
    const char byte = rest().front();
    if (byte == '\n' || byte == '\r' || byte == ' ' || byte == '\t') continue;
    if (byte == '{' && place_ != Place::after_element) return {};
    if (byte == '[' && place_ == Place::top) {
      place_ = Place::array_opened;
    } else if (byte == ',' && place_ == Place::after_element) {
      place_ = Place::after_comma;
    } else if (byte == ']' && (place_ == Place::array_opened || place_ == Place::after_element)) {
      place_ = Place::top;
    } else if (place_ == Place::after_element || std::string_view{",]}"}.contains(byte)) {
      return fail(ErrorCode::invalid_input, JsonScan{JsonScan::Outcome::malformed}.fault(rest()));
    } else {
      const std::string_view near = rest().substr(0, std::min<std::size_t>(rest().find_first_of("\r\n"), 40));
      return fail(ErrorCode::invalid_input, fmt::format("{} is not a record object", quote(near)),
                  "to send each line as a record's value, drop --json");
    }
  }
  return {};
}

// Scanning an unfinished object anew for every block would take time in the square of its size. So a large one waits
// until it has grown by a quarter, or may well be complete.
bool Splitter::worth_rescanning() const {
  constexpr std::size_t large = std::size_t{1} << 20;
  const std::string_view bytes = rest();
  return ended_ || searched_ < large || bytes.size() > std::min(searched_ + searched_ / 4, max_piece_size) ||
         trim(bytes).ends_with('}');
}

std::string_view Splitter::take_counting_lines(std::size_t length) {
  const std::string_view taken = rest().substr(0, length);
  for (std::size_t at = taken.find('\n'); at != std::string_view::npos; at = taken.find('\n', at + 1)) ++next_line_;
  start_ += length;
  return taken;
}

}  // namespace klog::text
