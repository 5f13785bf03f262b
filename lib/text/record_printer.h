#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "text/record_json.h"

namespace klog::text {

// Turns records into what `klog consume` prints.
class RecordPrinter {
 public:
  // kcat's tokens: %t topic, %p partition, %o offset, %T timestamp, %k key, %s or %v value, %h headers, %K and %S the
  // sizes of key and value (-1 for null), %R the value's size as 4 big-endian bytes, %% and the escapes of escapes.h.
  static Result<RecordPrinter> with_format(std::string_view format);
  static RecordPrinter json(bool parse_value);
  static RecordPrinter kcat_json(std::string delimiter = "\n");

  // From now on the control characters of records are escaped. Those of the format itself never are.
  void escape_for_terminal() { terminal_ = true; }
  // From now on %k and %s print NULL for nothing, as under kcat -Z.
  void spell_out_nothing() { nothing_ = "NULL"; }
  bool shows_timestamp_type() const { return style_ == Style::kcat_json; }

  void append(std::string& out, const Origin& origin, const record::Record& record);

 private:
  enum class Style : std::uint8_t { format, json, json_with_parsed_value, kcat_json };
  struct Step {
    char token = 0;  // 0 for none.
    std::string then;
  };

  explicit RecordPrinter(Style style) : style_{style} {}
  void append_token(std::string& out, char token, const Origin& origin, const record::Record& record) const;
  void append_bytes(std::string& out, std::string_view bytes) const;
  void append_json(std::string& out, const Origin& origin, const record::Record& record);

  Style style_;
  bool terminal_ = false;
  std::string_view nothing_;
  std::vector<Step> steps_;
  std::string json_delimiter_ = "\n";
  std::vector<record::Header> headers_;  // Kept to save an allocation for each record.
};

}  // namespace klog::text
