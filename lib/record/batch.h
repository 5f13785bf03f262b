// Kafka's record batch of format 2: the same bytes in a producer, on the wire and in a segment file.
#pragma once

#include <cstdint>
#include <iterator>
#include <limits>
#include <string_view>

#include "base/endian.h"
#include "base/ids.h"
#include "record/codec.h"

namespace klog::record {

// Where each field of the header starts. The CRC covers everything from the attributes on.
namespace at {
inline constexpr std::size_t base_offset = 0, length = 8, leader_epoch = 12, magic = 16, crc = 17, attributes = 21,
                             last_offset_delta = 23, base_timestamp = 27, max_timestamp = 35, producer_id = 43,
                             producer_epoch = 51, base_sequence = 53, record_count = 57;
}

namespace attribute {
inline constexpr std::uint16_t codec = 0x07, log_append_time = 0x08, transactional = 0x10, control = 0x20,
                               delete_horizon = 0x40;
}

inline constexpr std::size_t header_size = 61;
inline constexpr std::int8_t current_magic = 2;

// Sequence numbers wrap from 2^31-1 to 0.
constexpr std::int32_t sequence_after(std::int32_t sequence, std::int32_t count) {
  return static_cast<std::int32_t>((std::int64_t{sequence} + count) & std::numeric_limits<std::int32_t>::max());
}

// Reads the fields of a header in place, and owns nothing. `header_size` bytes must be there; bytes(), body() and
// crc_ok() need the whole batch. Trust nothing that is derived from several fields before plausible() holds.
class BatchView {
 public:
  explicit BatchView(const char* header) : data_{header} {}

  Offset base_offset() const { return field<Offset>(at::base_offset); }
  std::int32_t last_offset_delta() const { return field<std::int32_t>(at::last_offset_delta); }
  Offset last_offset() const { return base_offset() + last_offset_delta(); }
  Offset end_offset() const { return last_offset() + 1; }
  // Fewer than the offsets span, once compaction has been at the batch.
  std::int32_t record_count() const { return field<std::int32_t>(at::record_count); }
  // Of the whole batch, header included.
  std::size_t size() const { return at::leader_epoch + field<std::uint32_t>(at::length); }
  Epoch leader_epoch() const { return field<Epoch>(at::leader_epoch); }
  std::int8_t magic() const { return field<std::int8_t>(at::magic); }
  std::uint32_t crc() const { return field<std::uint32_t>(at::crc); }

  std::uint16_t attributes() const { return field<std::uint16_t>(at::attributes); }
  Codec codec() const { return static_cast<Codec>(attributes() & attribute::codec); }
  // If so, max_timestamp() is the time of every record.
  bool has_log_append_time() const { return (attributes() & attribute::log_append_time) != 0; }
  bool is_transactional() const { return (attributes() & attribute::transactional) != 0; }
  bool is_control() const { return (attributes() & attribute::control) != 0; }

  Timestamp base_timestamp() const { return field<Timestamp>(at::base_timestamp); }
  Timestamp max_timestamp() const { return field<Timestamp>(at::max_timestamp); }

  // These are -1 unless the producer is idempotent.
  ProducerId producer_id() const { return field<ProducerId>(at::producer_id); }
  ProducerEpoch producer_epoch() const { return field<ProducerEpoch>(at::producer_epoch); }
  std::int32_t base_sequence() const { return field<std::int32_t>(at::base_sequence); }
  bool has_producer() const { return raw(producer_id()) >= 0; }

  // Whether the format is 2, and length, offsets and count are in range.
  bool plausible() const {
    constexpr Offset highest_base{std::numeric_limits<std::int64_t>::max() / 2};
    return magic() == current_magic && field<std::int32_t>(at::length) > 0 && size() >= header_size &&
           base_offset() >= Offset{0} && base_offset() <= highest_base && last_offset_delta() >= 0 &&
           record_count() >= 0;
  }

  std::string_view bytes() const { return {data_, size()}; }
  // The records, compressed as codec() says.
  std::string_view body() const { return bytes().substr(header_size); }
  bool crc_ok() const;

 private:
  template <class T>
  T field(std::size_t position) const {
    return load_big<T>(data_ + position);
  }

  const char* data_;
};

// The whole, plausible batches at the start of a buffer: `for (BatchView batch : batches)`. CRCs are not checked.
// The loop consumes them, so that afterwards rest() and malformed() tell why it ended.
class Batches {
 public:
  explicit Batches(std::string_view bytes) : rest_{bytes} {}

  struct Iterator {
    BatchView operator*() const { return BatchView{rest->data()}; }
    void operator++() { rest->remove_prefix((**this).size()); }
    bool operator==(std::default_sentinel_t) const {
      return rest->size() < header_size || !(**this).plausible() || (**this).size() > rest->size();
    }
    std::string_view* rest;
  };
  Iterator begin() { return {&rest_}; }
  static std::default_sentinel_t end() { return {}; }

  std::string_view rest() const { return rest_; }
  // Whether rest() starts with something else than a batch. A fetch may end in a cut-off batch, which is not malformed.
  bool malformed() const { return rest_.size() >= header_size && !BatchView{rest_.data()}.plausible(); }

 private:
  std::string_view rest_;
};

// Who wrote a batch, for idempotence. The default is nobody.
struct ProducerStamp {
  ProducerId id = none_of<ProducerId>;
  ProducerEpoch epoch = none_of<ProducerEpoch>;
  std::int32_t base_sequence = -1;
  bool transactional = false;
};

// These change a whole batch in place, so nobody else may be reading it, and keep its CRC right.
void stamp_position(Bytes& batch, Offset base_offset, Epoch leader_epoch);
void stamp_producer(Bytes& batch, const ProducerStamp& producer);
void stamp_log_append_time(Bytes& batch, Timestamp now);
// Sets length and CRC to match the bytes.
void seal(Bytes& batch);

}  // namespace klog::record
