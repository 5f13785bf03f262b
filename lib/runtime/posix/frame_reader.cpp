#include "runtime/posix/frame_reader.h"

#include <new>

#include "base/endian.h"
#include "runtime/posix/tls_session.h"

namespace klog::posix {

Error frame_too_large(std::int64_t length, std::size_t limit) {
  return {.code = ErrorCode::message_too_large,
          .cause = fmt::format("sent a frame of {} bytes, and the limit is {}", length, limit)};
}

Result<std::optional<Bytes>> FrameReader::next(std::string_view& input) {
  const auto fill = [&](std::span<char> target) {
    const std::size_t count = input.copy(target.data(), target.size());
    input.remove_prefix(count);
    filled_ += count;
    return count == target.size();
  };
  if (!frame_) {
    if (!fill(std::span{length_}.subspan(filled_))) return std::nullopt;
    KLOG_TRY(begin_frame());
  }
  if (!fill(gap())) return std::nullopt;
  return take_frame();
}

std::optional<Bytes> FrameReader::take_frame() {
  filled_ = 0;
  return std::exchange(frame_, std::nullopt);
}

Status FrameReader::begin_frame() {
  const auto length = load_big<std::int32_t>(length_.data());
  if (length < 0 || std::cmp_greater(length, max_frame_size_)) {
    if (starts_like_tls({length_.data(), length_.size()}))
      return fail(ErrorCode::tls_failed, "speaks TLS, and this end speaks plaintext");
    return fail(frame_too_large(length, max_frame_size_));
  }
  try {
    frame_ = Bytes::allocate(static_cast<std::size_t>(length));
  } catch (const std::bad_alloc&) {
    return fail(ErrorCode::message_too_large, fmt::format("sent a frame of {} bytes, and memory is short", length));
  }
  filled_ = 0;
  return {};
}

}  // namespace klog::posix
