#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace klog::posix {

Error frame_too_large(std::int64_t length, std::size_t limit);

// Cuts a stream into frames. Each gets a buffer of exactly its size, whose pages are touched only as its bytes arrive.
// Between frames it holds no memory.
class FrameReader {
 public:
  void set_max_frame_size(std::size_t size) { max_frame_size_ = size; }
  std::size_t memory() const { return frame_ ? filled_ : 0; }

  // The missing part of a frame that has begun, for the socket to be read straight into.
  std::span<char> gap() {
    return frame_ ? std::span{frame_->mutable_data(), frame_->size()}.subspan(filled_) : std::span<char>{};
  }
  void filled(std::size_t count) { filled_ += count; }

  // Takes bytes off the front of `input` until a frame is whole. Without one, it has taken them all.
  Result<std::optional<Bytes>> next(std::string_view& input);
  // Whole or not.
  std::optional<Bytes> take_frame();

 private:
  Status begin_frame();

  std::size_t max_frame_size_ = 0;
  std::array<char, 4> length_{};
  std::optional<Bytes> frame_;
  std::size_t filled_ = 0;  // Of the frame, or before that of its length.
};

}  // namespace klog::posix
