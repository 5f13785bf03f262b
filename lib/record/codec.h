// The compression formats of record batches, in the dialects that every Kafka client reads.
// Threads: any.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace klog::record {

enum class Codec : std::uint8_t { none, gzip, snappy, lz4, zstd };

// The most that one batch's records may decompress to. A few kilobytes can claim gigabytes.
inline constexpr std::size_t max_decompressed_size = std::size_t{128} << 20;

// "none", "gzip" and so on; "unknown" for a number that Kafka has not assigned.
std::string_view name_of(Codec codec);
// Takes what name_of() gives, and "uncompressed".
std::optional<Codec> parse_codec(std::string_view name);

// The result starts with `headroom` bytes for the caller to fill. `plain` is under 2 GiB.
Bytes compress(Codec codec, std::string_view plain, std::size_t headroom = 0);
// Fails with `message_too_large` above `limit`, `unsupported_compression_type`, or `invalid_record`.
Result<Bytes> decompress(Codec codec, std::string_view packed, std::size_t limit = max_decompressed_size);

}  // namespace klog::record
