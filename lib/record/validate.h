// What a broker checks before it stores a producer's bytes.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "base/bytes.h"
#include "base/result.h"
#include "record/batch.h"

namespace klog::record {

// Log::rules() fills these in from a topic's settings.
struct Rules {
  std::size_t max_batch_size = std::numeric_limits<std::int32_t>::max();
  std::size_t max_plain_size = max_decompressed_size;
  bool require_keys = false;
  bool allow_zstd = true;      // Not below Produce v7.
  std::optional<Codec> codec;  // If set, a batch in another codec is recompressed.
  // The range for records that have a timestamp.
  Timestamp earliest{std::numeric_limits<std::int64_t>::min()};
  Timestamp latest{std::numeric_limits<std::int64_t>::max()};
};

// One batch that may be stored. The only way to get one from a client's bytes is validate().
class ValidBatch {
 public:
  // One that this broker has built.
  static ValidBatch own(Bytes batch) { return ValidBatch{std::move(batch)}; }

  BatchView view() const { return BatchView{bytes_.data()}; }
  Bytes release() && { return std::move(bytes_); }

 private:
  friend Result<ValidBatch> validate(Bytes records, const Rules& rules, std::optional<std::int32_t>* culprit);
  explicit ValidBatch(Bytes bytes) : bytes_{std::move(bytes)} {}

  Bytes bytes_;
};

// Takes one partition's records from a Produce request, and corrects the batch's largest timestamp in place.
// Errors carry the code that Kafka would answer with. Where one record breaks a rule, `culprit` gets its index.
// Threads: any.
Result<ValidBatch> validate(Bytes records, const Rules& rules, std::optional<std::int32_t>* culprit = nullptr);

// Whether validate() would run a codec, so that its time is not bounded by the size of `records`.
bool needs_codec(std::string_view records, const Rules& rules);

}  // namespace klog::record
