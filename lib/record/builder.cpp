#include "record/builder.h"

#include <algorithm>
#include <cstring>

#include "base/varint.h"

namespace klog::record {
namespace {

std::size_t encoded_size(Field field) { return field ? varint_size(std::ssize(*field)) + field->size() : 1; }

char* put_field(char* to, Field field) {
  if (!field) return put_varint(to, -1);
  to = put_varint(to, std::ssize(*field));
  return to + field->copy(to, field->size());  // In g++ 12, std::ranges::copy goes byte by byte.
}

std::int64_t time_between(Timestamp base, Timestamp time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(base));
}

// A record about to be encoded.
template <class HeaderList>
struct Draft {
  // Without the length that leads it.
  std::int64_t length() const {
    std::size_t length = 1 + varint_size(time_delta) + varint_size(offset_delta) + encoded_size(key) +
                         encoded_size(value) + varint_size(std::ssize(headers));
    for (const Header& header : headers) length += encoded_size(header.key) + encoded_size(header.value);
    return static_cast<std::int64_t>(length);
  }
  void put(char* to, std::int64_t length) const {
    to = put_varint(to, length);
    *to++ = 0;  // Attributes.
    to = put_varint(to, time_delta);
    to = put_varint(to, offset_delta);
    to = put_field(to, key);
    to = put_field(to, value);
    to = put_varint(to, std::ssize(headers));
    for (const Header& header : headers) to = put_field(put_field(to, header.key), header.value);
  }

  std::int64_t time_delta, offset_delta;
  Field key, value;
  HeaderList headers;
};

std::size_t with_length(std::int64_t length) { return varint_size(length) + static_cast<std::size_t>(length); }

}  // namespace

bool BatchBuilder::try_append(std::size_t max_size, Timestamp timestamp, Field key, Field value,
                              std::span<const Header> headers) {
  if (empty()) base_timestamp_ = max_timestamp_ = timestamp;
  const Draft<std::span<const Header>> draft{time_between(base_timestamp_, timestamp), count_, key, value, headers};
  const std::int64_t length = draft.length();
  if (!empty() && size_ + with_length(length) > max_size) return false;
  draft.put(extend(with_length(length)), length);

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

BatchRewriter::BatchRewriter(BatchView original, std::optional<Timestamp> horizon)
    : original_{original}, horizon_{horizon}, base_timestamp_{horizon.value_or(original.base_timestamp())} {}

void BatchRewriter::keep(const Record& record) {
  const Draft<Headers> draft{time_between(base_timestamp_, record.timestamp), record.offset - original_.base_offset(),
                             record.key, record.value, record.headers};
  const std::int64_t length = draft.length();
  const std::size_t position = records_.size();
  records_.resize(position + with_length(length));
  draft.put(records_.data() + position, length);
  max_timestamp_ = std::max(max_timestamp_, record.timestamp);
  ++count_;
}

Bytes BatchRewriter::finish() const {
  const Codec codec = count_ == 0 ? Codec::none : original_.codec();
  Bytes batch = compress(codec, records_, header_size);
  char* const header = batch.mutable_data();
  original_.bytes().copy(header, header_size);

  int attributes =
      (original_.attributes() & ~(attribute::codec | attribute::delete_horizon)) | std::to_underlying(codec);
  if (horizon_) attributes |= attribute::delete_horizon;
  if (!original_.is_control()) attributes &= ~attribute::transactional;
  store_big(header + at::attributes, static_cast<std::uint16_t>(attributes));
  store_big(header + at::base_timestamp, base_timestamp_);
  if (count_ > 0) store_big(header + at::max_timestamp, max_timestamp_);
  store_big(header + at::record_count, count_);
  seal(batch);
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
