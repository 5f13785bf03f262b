#include "record/builder.h"

#include <algorithm>
#include <cstring>

#include "base/varint.h"

namespace klog::record {
namespace {

std::size_t encoded_size(Field field) { return field ? varint_size(std::ssize(*field)) + field->size() : 1; }

char* put_field(char* to, Field field) {
  if (!field) return put_varint(to, -1);
  return std::ranges::copy(*field, put_varint(to, std::ssize(*field))).out;
}

}  // namespace

bool BatchBuilder::try_append(std::size_t max_size, Timestamp timestamp, Field key, Field value,
                              std::span<const Header> headers) {
  if (empty()) base_timestamp_ = max_timestamp_ = timestamp;
  const auto time_delta =
      static_cast<std::int64_t>(static_cast<std::uint64_t>(timestamp) - static_cast<std::uint64_t>(base_timestamp_));
  std::size_t length = 1 + varint_size(time_delta) + varint_size(count_) + encoded_size(key) + encoded_size(value) +
                       varint_size(std::ssize(headers));
  for (const Header& header : headers) length += encoded_size(header.key) + encoded_size(header.value);
  const std::size_t total = varint_size(static_cast<std::int64_t>(length)) + length;
  if (!empty() && size_ + total > max_size) return false;

  char* to = put_varint(extend(total), static_cast<std::int64_t>(length));
  *to++ = 0;  // Attributes.
  to = put_varint(to, time_delta);
  to = put_varint(to, count_);
  to = put_field(to, key);
  to = put_field(to, value);
  to = put_varint(to, std::ssize(headers));
  for (const Header& header : headers) to = put_field(put_field(to, header.key), header.value);

  max_timestamp_ = std::max(max_timestamp_, timestamp);
  ++count_;
  return true;
}

char* BatchBuilder::extend(std::size_t count) {
  if (size_ + count > buffer_.size()) [[unlikely]] {
    Bytes larger = Bytes::allocate(std::max({size_ + count, expected_size_, 2 * buffer_.size()}));
    if (!empty()) std::memcpy(larger.mutable_data(), buffer_.data(), size_);
    buffer_ = std::move(larger);
  }
  return buffer_.mutable_data() + std::exchange(size_, size_ + count);
}

Bytes BatchBuilder::finish(Codec codec, const ProducerStamp& producer) {
  KLOG_ASSERT(!empty());
  Bytes batch = buffer_.slice(0, size_);
  if (codec != Codec::none) batch = compress(codec, batch.view().substr(header_size), header_size);

  char* const header = batch.mutable_data();
  store_big(header + at::magic, current_magic);
  store_big(header + at::attributes, std::uint16_t{std::to_underlying(codec)});
  store_big(header + at::last_offset_delta, count_ - 1);
  store_big(header + at::base_timestamp, base_timestamp_);
  store_big(header + at::max_timestamp, max_timestamp_);
  store_big(header + at::record_count, count_);
  stamp_position(batch, Offset{0}, none_of<Epoch>);
  stamp_producer(batch, producer);

  *this = BatchBuilder{expected_size_};
  return batch;
}

Bytes build_marker(ProducerId producer, ProducerEpoch epoch, Marker marker, Timestamp now) {
  std::string key(2, '\0'), value(2, '\0');  // Both of version 0.
  append_big(key, std::int16_t{marker.commit});
  append_big(value, marker.coordinator_epoch);

  BatchBuilder builder{0};
  builder.append(now, key, value);
  Bytes batch = builder.finish(Codec::none, {.id = producer, .epoch = epoch});
  store_big(batch.mutable_data() + at::attributes, std::uint16_t{attribute::control | attribute::transactional});
  seal(batch);
  return batch;
}

}  // namespace klog::record
