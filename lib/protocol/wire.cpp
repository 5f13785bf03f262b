#include "protocol/wire.h"

#include <algorithm>
#include <utility>

#include "base/endian.h"
#include "base/varint.h"

namespace klog::protocol {
namespace {

constexpr std::size_t first_buffer_size = 256;
// Up to here a copy costs less than two more parts to count references for and hand to the kernel.
constexpr std::size_t max_copied_size = 512;

std::string_view cut_between_characters(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  std::size_t size = limit;
  while (size + 3 > limit && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace

void Writer::int8(std::int8_t value) { store_big(extend(sizeof value), value); }
void Writer::int16(std::int16_t value) { store_big(extend(sizeof value), value); }
void Writer::int32(std::int32_t value) { store_big(extend(sizeof value), value); }
void Writer::int64(std::int64_t value) { store_big(extend(sizeof value), value); }
void Writer::uvarint(std::uint64_t value) { put_uvarint(extend(uvarint_size(value)), value); }

void Writer::length(Length length) {
  if (dialect_.flexible) return uvarint(length ? *length + 1 : 0);
  int32(length ? static_cast<std::int32_t>(*length) : -1);
}

void Writer::string(std::string_view text) {
  text = cut_between_characters(text, dialect_.max_string);
  dialect_.flexible ? uvarint(text.size() + 1) : int16(static_cast<std::int16_t>(text.size()));
  append(text);
}

void Writer::null_string() { dialect_.flexible ? uvarint(0) : int16(-1); }

void Writer::append(std::string_view bytes) { bytes.copy(extend(bytes.size()), bytes.size()); }

void Writer::append(const Bytes& bytes) {
  if (bytes.size() <= max_copied_size) return append(bytes.view());
  flush();
  done_.append(bytes);
}

void Writer::append(const Payload& payload) {
  for (const Payload::Part& part : payload.parts()) {
    if (const auto* bytes = std::get_if<Bytes>(&part)) {
      append(*bytes);
    } else {
      flush();
      done_.append(std::get<FileRegion>(part));
    }
  }
}

Payload Writer::finish() && {
  flush();
  return std::move(done_);
}

char* Writer::extend(std::size_t size) {
  if (buffer_.size() - end_ < size) [[unlikely]] {
    grow(size);
  }
  return buffer_.mutable_data() + std::exchange(end_, end_ + size);
}

void Writer::grow(std::size_t size) {
  const std::string_view pending = buffer_.view().substr(start_, end_ - start_);
  Bytes larger = Bytes::allocate(std::max({first_buffer_size, 2 * buffer_.size(), pending.size() + size}));
  start_ = 0;
  end_ = pending.copy(larger.mutable_data(), pending.size());
  buffer_ = std::move(larger);
}

void Writer::flush() {
  if (start_ < end_) done_.append(buffer_.slice(start_, end_ - start_));
  start_ = end_;
}

template <class T>
T Reader::fixed() {
  if (remaining() >= sizeof(T)) [[likely]] {
    return load_big<T>(std::exchange(next_, next_ + sizeof(T)));
  }
  reject("is cut off");
  return 0;
}

std::int8_t Reader::int8() { return fixed<std::int8_t>(); }
std::int16_t Reader::int16() { return fixed<std::int16_t>(); }
std::int32_t Reader::int32() { return fixed<std::int32_t>(); }
std::int64_t Reader::int64() { return fixed<std::int64_t>(); }

std::uint64_t Reader::uvarint() {
  std::uint64_t value = 0;
  if (get_uvarint(next_, end_, value)) return value;
  reject(next_ == end_ ? "is cut off" : "has a varint of more than 10 bytes");
  return 0;
}

// Whatever a length counts takes at least one byte, so none can exceed what remains.
template <class Classic>
Length Reader::length() {
  std::uint64_t length = 0;
  if (dialect_.flexible) {
    length = uvarint();
    if (length-- == 0) return std::nullopt;
  } else {
    const Classic classic = fixed<Classic>();
    if (classic < 0) return std::nullopt;
    length = static_cast<std::uint64_t>(classic);
  }
  if (length <= remaining()) return length;
  reject(fmt::format("has length {} but {} bytes remain", length, remaining()));
  return 0;
}

Length Reader::count() {
  const Length count = length<std::int32_t>();
  elements_ += count.value_or(0);
  if (elements_ <= max_elements_) return count;
  reject(fmt::format("exceeds the limit of {} array elements in one message", max_elements_));
  return 0;
}

std::optional<std::string_view> Reader::string() {
  const Length size = length<std::int16_t>();
  if (!size) return std::nullopt;
  if (*size > dialect_.max_string)
    reject(fmt::format("has {} bytes, above the limit of {}", *size, dialect_.max_string));
  return take(*size);
}

Bytes Reader::bytes() {
  const std::string_view content = take(length<std::int32_t>().value_or(0));
  if (content.empty()) return {};
  return input_.slice(static_cast<std::size_t>(content.data() - input_.data()), content.size());
}

std::string_view Reader::take(std::size_t size) {
  if (size <= remaining()) return {std::exchange(next_, next_ + size), size};
  reject("is cut off");
  return {};
}

// Tags count as elements, which bounds the time that a message takes as well as its memory.
std::size_t Reader::tag_count() {
  if (!dialect_.flexible) return 0;
  const std::uint64_t count = uvarint();
  if (count <= remaining() && (elements_ += count) <= max_elements_) return count;
  reject(fmt::format("claims {} tagged fields", count));
  return 0;
}

Reader::TaggedField Reader::enter_tag() {
  const std::uint64_t tag = uvarint();
  const std::uint64_t size = uvarint();
  if (size > remaining()) reject(fmt::format("has tag {} with length {} but {} bytes remain", tag, size, remaining()));
  return {.tag = tag, .outer_end = failed_ ? end_ : std::exchange(end_, next_ + size)};
}

void Reader::leave_tag(const TaggedField& field) {
  if (!failed_) next_ = std::exchange(end_, field.outer_end);
}

void Reader::skip_tags() {
  for (std::size_t left = tag_count(); left > 0 && !failed_; --left) leave_tag(enter_tag());
}

void Reader::reject(std::string_view problem, std::optional<ErrorCode> code) {
  if (std::exchange(failed_, true)) return;
  problem_ = problem;
  code_ = code;
  next_ = end_;
}

void Reader::blame(std::string_view field) { path_ = fmt::format("{}{}{}", field, path_.empty() ? "" : ".", path_); }

Error Reader::error(ErrorCode code, std::string_view what) const {
  return {.code = code_.value_or(code),
          .cause = path_.empty() ? fmt::format("{} {}", what, problem_)
                                 : fmt::format("field {} of {} {}", path_, what, problem_)};
}

}  // namespace klog::protocol
