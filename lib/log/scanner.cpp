#include "log/scanner.h"

#include <algorithm>

namespace klog::log {

Error damage_at(std::string_view path, std::uint64_t position, std::string_view what) {
  return {.code = ErrorCode::corrupt_message,
          .cause = fmt::format("{} is damaged at position {}: {}", path, position, what)};
}

Result<std::optional<record::BatchView>> Scanner::next() {
  position_ = next_;
  if (position_ >= end_) return std::nullopt;
  const std::uint64_t left = end_ - position_;
  if (left < record::header_size) {
    return fail(damage_at(path_, position_, fmt::format("the file ends {} bytes into a batch's header", left)));
  }
  const char* const bytes = KLOG_TRY(load(record::header_size));
  const record::BatchView header{bytes};
  if (!header.plausible()) return fail(damage_at(path_, position_, "there is no header of a format 2 batch"));
  if (header.size() > left) {
    return fail(
        damage_at(path_, position_, fmt::format("the file ends {} bytes into a batch of {}", left, header.size())));
  }
  next_ = position_ + header.size();
  return header;
}

Result<record::BatchView> Scanner::whole() {
  const char* const bytes = KLOG_TRY(load(next_ - position_));
  return record::BatchView{bytes};
}

Result<record::BatchView> Scanner::verified() {
  const record::BatchView batch = KLOG_TRY(whole());
  if (!batch.crc_ok()) return fail(damage_at(path_, position_, "the batch does not match its CRC"));
  return batch;
}

Result<const char*> Scanner::load(std::size_t length) {
  if (position_ < buffer_position_ || position_ + length > buffer_position_ + buffered_) {
    // A batch larger than the window brings the next header along.
    const std::size_t wanted = std::min(std::max(length + record::header_size, window_), end_ - position_);
    if (wanted > buffer_.size()) buffer_ = Bytes::allocate(wanted);
    buffer_position_ = position_;
    buffered_ = 0;
    buffered_ = KLOG_TRY(file_.read(position_, {buffer_.mutable_data(), wanted}));
    if (buffered_ < length) return fail(damage_at(path_, position_, "the file has become shorter"));
  }
  return buffer_.data() + (position_ - buffer_position_);
}

}  // namespace klog::log
