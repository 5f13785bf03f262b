// The values that messages are made of, as bytes. codec.h builds on these; nothing else needs them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "protocol/fields.h"
#include "runtime/payload.h"

namespace klog::protocol {

// The most array elements, over all levels, that one message may hold. An element can take a byte on the wire and a
// hundred in memory, so the size of a frame alone is no bound.
inline constexpr std::size_t max_request_elements = 500'000;
inline constexpr std::size_t max_message_elements = 16'000'000;
// Kafka's limit, which its readers apply to varint lengths too.
inline constexpr std::size_t max_kafka_string = 32'767;

// The rules of one message at one version.
struct Dialect {
  Version version = newest_version;
  bool flexible = true;
  std::size_t max_string = std::numeric_limits<std::int32_t>::max();

  static constexpr Dialect own() { return {}; }
  static constexpr Dialect of(const Api& api, Version version) {
    return {.version = version, .flexible = version >= api.flexible_since, .max_string = max_kafka_string};
  }
};

// A length on the wire; none is null.
using Length = std::optional<std::size_t>;

class Writer {
 public:
  explicit Writer(Dialect dialect) : dialect_{dialect} {}

  const Dialect& dialect() const { return dialect_; }

  void int8(std::int8_t value);
  void int16(std::int16_t value);
  void int32(std::int32_t value);
  void int64(std::int64_t value);
  void uvarint(std::uint64_t value);
  // Of an array or of bytes.
  void length(Length length);
  // Text beyond the dialect's limit is cut, between characters.
  void string(std::string_view text);
  void null_string();

  // These write no length. They copy what is tiny and share the rest.
  void append(std::string_view bytes);
  void append(const Bytes& bytes);
  void append(const Payload& payload);

  Payload finish() &&;

 private:
  char* extend(std::size_t size);
  void grow(std::size_t size);
  void flush();

  Dialect dialect_;
  Payload done_;
  Bytes buffer_;  // [start_, end_) is written and not yet in `done_`.
  std::size_t start_ = 0, end_ = 0;
};

// Takes any bytes. After the first fault every read gives zero or empty, so callers check once, at the end.
// `input` must outlive it.
class Reader {
 public:
  Reader(const Bytes& input, Dialect dialect, std::size_t max_elements)
      : input_{input},
        next_{input.data()},
        end_{input.data() + input.size()},
        dialect_{dialect},
        max_elements_{max_elements} {}

  const Dialect& dialect() const { return dialect_; }
  std::size_t remaining() const { return static_cast<std::size_t>(end_ - next_); }

  std::int8_t int8();
  std::int16_t int16();
  std::int32_t int32();
  std::int64_t int64();
  std::uint64_t uvarint();
  // A number of elements, which the remaining bytes and the limit on elements allow for.
  Length count();
  std::optional<std::string_view> string();
  // Shares the input. Null reads as empty.
  Bytes bytes();
  std::string_view take(std::size_t size);

  // Tagged fields are a count, then for each a tag and a size. Reads between enter and leave stay within that size.
  struct TaggedField {
    std::uint64_t tag;
    const char* outer_end;
  };
  std::size_t tag_count();
  TaggedField enter_tag();
  void leave_tag(const TaggedField& field);
  void skip_tags();

  bool failed() const { return failed_; }
  // `problem` completes the sentence "field x ...". Only the first is kept.
  void reject(std::string_view problem, std::optional<ErrorCode> code = {});
  // Called for each field around the fault, innermost first.
  void blame(std::string_view field);
  // The fault, in a message called `what`. It has `code` unless reject() was given another.
  Error error(ErrorCode code, std::string_view what) const;

 private:
  template <class T>
  T fixed();
  template <class Classic>
  Length length();

  const Bytes& input_;
  const char *next_, *end_;
  Dialect dialect_;
  std::size_t max_elements_, elements_ = 0;
  bool failed_ = false;
  std::optional<ErrorCode> code_;
  std::string problem_, path_;
};

}  // namespace klog::protocol
