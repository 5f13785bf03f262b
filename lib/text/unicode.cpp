#include "text/unicode.h"

#include <array>

#include "base/strings.h"

namespace klog::text {
namespace {

struct ByteOrderMark {
  std::string_view bytes;
  std::size_t unit_size;
  bool big_endian;
};

// UTF-32's little-endian mark begins with UTF-16's, so it comes first.
constexpr std::array<ByteOrderMark, 5> byte_order_marks{{{"\xef\xbb\xbf", 1, false},
                                                         {{"\xff\xfe\0\0", 4}, 4, false},
                                                         {{"\0\0\xfe\xff", 4}, 4, true},
                                                         {"\xff\xfe", 2, false},
                                                         {"\xfe\xff", 2, true}}};

std::unexpected<Error> badly_encoded(std::size_t unit_size) {
  return fail(ErrorCode::invalid_input, fmt::format("the input starts as UTF-{} but is not valid", unit_size * 8),
              "to send its exact bytes, split it with -D or pass --input raw");
}

}  // namespace

Status TextDecoder::decode(std::string_view block, bool last, std::string& out) {
  if (unit_size_ == 1) {
    out += block;
    return {};
  }
  held_ += block;
  if (unit_size_ == 0) read_mark(last);
  if (unit_size_ == 1) out += std::exchange(held_, {});
  if (unit_size_ > 1) KLOG_TRY(convert(out));
  if (last && !held_.empty()) return badly_encoded(unit_size_);
  return {};
}

void TextDecoder::read_mark(bool last) {
  for (const ByteOrderMark& mark : byte_order_marks) {
    if (held_.starts_with(mark.bytes)) {
      held_.erase(0, mark.bytes.size());
      unit_size_ = mark.unit_size;
      big_endian_ = mark.big_endian;
      return;
    }
    if (!last && mark.bytes.starts_with(held_)) return;  // Too early to tell.
  }
  unit_size_ = 1;
}

Status TextDecoder::convert(std::string& out) {
  std::size_t at = 0;
  while (at + unit_size_ <= held_.size()) {
    const char32_t unit = unit_at(at);
    const bool pair = unit_size_ == 2 && is_high_surrogate(unit);
    if (pair && at + 4 > held_.size()) break;
    if (!append_utf8(out, pair ? join_surrogates(unit, unit_at(at + 2)) : unit)) return badly_encoded(unit_size_);
    at += pair ? 4 : unit_size_;
  }
  held_.erase(0, at);
  return {};
}

char32_t TextDecoder::unit_at(std::size_t position) const {
  char32_t unit = 0;
  for (std::size_t i = 0; i < unit_size_; ++i) {
    unit = unit << 8 | static_cast<unsigned char>(held_[position + (big_endian_ ? i : unit_size_ - 1 - i)]);
  }
  return unit;
}

}  // namespace klog::text
