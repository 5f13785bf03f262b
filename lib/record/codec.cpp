#include "record/codec.h"

#include <algorithm>
#include <array>
#include <memory>

#define ZLIB_CONST
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include "base/endian.h"

namespace klog::record {
namespace {

constexpr std::array<std::string_view, 5> codec_names{"none", "gzip", "snappy", "lz4", "zstd"};
constexpr int gzip_window = 15 + 16;  // The largest window, and a gzip header instead of zlib's.

// Java's snappy streams: this magic, two version numbers, then blocks that each follow their length.
constexpr std::string_view xerial_magic{"\x82SNAPPY\0", 8};
constexpr std::size_t xerial_header_size = 16;

// Compressing into a buffer of the worst-case size cannot fail, so these assert. Each returns what it used of it.

Bytes pack_plain(std::string_view plain, std::size_t headroom) {
  Bytes out = Bytes::allocate(headroom + plain.size());
  plain.copy(out.mutable_data() + headroom, plain.size());
  return out;
}

Bytes pack_gzip(std::string_view plain, std::size_t headroom) {
  z_stream stream{};
  const int started = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY);
  KLOG_ASSERT(started == Z_OK, started);
  Bytes out = Bytes::allocate(headroom + deflateBound(&stream, plain.size()));
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.mutable_data() + headroom);
  stream.avail_out = static_cast<uInt>(out.size() - headroom);
  const int finished = deflate(&stream, Z_FINISH);
  KLOG_ASSERT(finished == Z_STREAM_END, finished);
  deflateEnd(&stream);
  return out.slice(0, out.size() - stream.avail_out);
}

// Unframed, as librdkafka writes it; every client reads both forms.
Bytes pack_snappy(std::string_view plain, std::size_t headroom) {
  Bytes out = Bytes::allocate(headroom + snappy::MaxCompressedLength(plain.size()));
  std::size_t size = 0;
  snappy::RawCompress(plain.data(), plain.size(), out.mutable_data() + headroom, &size);
  return out.slice(0, headroom + size);
}

Bytes pack_lz4(std::string_view plain, std::size_t headroom) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.blockMode = LZ4F_blockIndependent;  // Java refuses linked blocks, which are the default.
  const std::size_t room = LZ4F_compressFrameBound(plain.size(), &preferences);
  Bytes out = Bytes::allocate(headroom + room);
  const std::size_t size =
      LZ4F_compressFrame(out.mutable_data() + headroom, room, plain.data(), plain.size(), &preferences);
  KLOG_ASSERT(!LZ4F_isError(size), LZ4F_getErrorName(size));
  return out.slice(0, headroom + size);
}

// In one call, which puts the content size in the frame. Without it, kafka-python stops at 1 MiB.
Bytes pack_zstd(std::string_view plain, std::size_t headroom) {
  const std::size_t room = ZSTD_compressBound(plain.size());
  Bytes out = Bytes::allocate(headroom + room);
  const std::size_t size =
      ZSTD_compress(out.mutable_data() + headroom, room, plain.data(), plain.size(), ZSTD_CLEVEL_DEFAULT);
  KLOG_ASSERT(!ZSTD_isError(size), ZSTD_getErrorName(size));
  return out.slice(0, headroom + size);
}

std::unexpected<Error> undecodable(Codec codec, std::string_view why) {
  return fail(ErrorCode::invalid_record, fmt::format("the batch's records are not valid {}: {}", name_of(codec), why));
}

std::unexpected<Error> over_limit(std::size_t limit) {
  return fail(ErrorCode::message_too_large, fmt::format("the batch decompresses to more than {} bytes", limit),
              "send smaller batches");
}

// What one call of a streaming decoder did.
struct Progress {
  std::size_t read = 0, written = 0;
  bool finished = false;
};

// Calls `step(input, output, room)` until the stream ends, doubling the output as it fills. The buffer may have one
// byte more than the limit, which tells a stream that ends there from one that goes on.
Result<Bytes> unpack_stream(Codec codec, std::string_view packed, std::size_t expected, std::size_t limit, auto step) {
  Bytes out = Bytes::allocate(std::min(expected, limit) + 1);
  for (std::size_t size = 0;;) {
    if (size == out.size()) {
      Bytes larger = Bytes::allocate(std::min(2 * size, limit + 1));
      out.view().copy(larger.mutable_data(), size);
      out = std::move(larger);
    }
    const Progress progress = KLOG_TRY(step(packed, out.mutable_data() + size, out.size() - size));
    packed.remove_prefix(progress.read);
    size += progress.written;
    if (size > limit) return over_limit(limit);
    if (progress.finished && packed.empty()) return out.slice(0, size);
    if (progress.read == 0 && progress.written == 0) return undecodable(codec, "the stream is cut off");
  }
}

std::size_t guess_size(std::string_view packed) { return 4 * packed.size() + 4096; }

Result<Bytes> unpack_gzip(std::string_view packed, std::size_t limit) {
  z_stream stream{};
  const int started = inflateInit2(&stream, gzip_window);
  KLOG_ASSERT(started == Z_OK, started);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup{&stream, inflateEnd};
  const auto step = [&](std::string_view input, char* output, std::size_t room) -> Result<Progress> {
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = static_cast<uInt>(input.size());
    stream.next_out = reinterpret_cast<Bytef*>(output);
    stream.avail_out = static_cast<uInt>(room);
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      return undecodable(Codec::gzip, stream.msg ? stream.msg : zError(status));
    }
    if (status == Z_STREAM_END) inflateReset(&stream);  // Another member may follow.
    return Progress{input.size() - stream.avail_in, room - stream.avail_out, status == Z_STREAM_END};
  };
  return unpack_stream(Codec::gzip, packed, guess_size(packed), limit, step);
}

Result<Bytes> unpack_lz4(std::string_view packed, std::size_t limit) {
  LZ4F_dctx* context = nullptr;
  const std::size_t created = LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
  KLOG_ASSERT(!LZ4F_isError(created), LZ4F_getErrorName(created));
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> cleanup{context,
                                                                                     LZ4F_freeDecompressionContext};
  const auto step = [&](std::string_view input, char* output, std::size_t room) -> Result<Progress> {
    Progress progress{.read = input.size(), .written = room};
    const std::size_t hint = LZ4F_decompress(context, output, &progress.written, input.data(), &progress.read, nullptr);
    if (LZ4F_isError(hint)) return undecodable(Codec::lz4, LZ4F_getErrorName(hint));
    progress.finished = hint == 0;
    return progress;
  };
  // With less room than a block, the library decodes into a buffer of its own and copies.
  return unpack_stream(Codec::lz4, packed, guess_size(packed) + (64 << 10), limit, step);
}

Result<Bytes> unpack_zstd(std::string_view packed, std::size_t limit) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  KLOG_ASSERT(context != nullptr);
  const auto step = [&](std::string_view input, char* output, std::size_t room) -> Result<Progress> {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output, room, 0};
    const std::size_t hint = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(hint)) return undecodable(Codec::zstd, ZSTD_getErrorName(hint));
    return Progress{in.pos, out.pos, hint == 0};
  };
  // Java's frames do not state their size, which comes back as a number above any limit.
  const std::size_t stated = ZSTD_getFrameContentSize(packed.data(), packed.size());
  return unpack_stream(Codec::zstd, packed, stated <= limit ? stated : guess_size(packed), limit, step);
}

// Whether `visit` held for every block, and the framing was sound.
bool each_snappy_block(std::string_view packed, auto visit) {
  if (packed.size() < xerial_header_size || !packed.starts_with(xerial_magic)) return visit(packed);
  for (packed.remove_prefix(xerial_header_size); !packed.empty();) {
    if (packed.size() < 4) return false;
    const std::size_t length = load_big<std::uint32_t>(packed.data());
    packed.remove_prefix(4);
    if (length > packed.size() || !visit(packed.substr(0, length))) return false;
    packed.remove_prefix(length);
  }
  return true;
}

Result<Bytes> unpack_snappy(std::string_view packed, std::size_t limit) {
  std::size_t total = 0;
  const auto measure = [&](std::string_view block) {
    std::size_t size = 0;
    const bool stated = snappy::GetUncompressedLength(block.data(), block.size(), &size);
    total += size;
    return stated;
  };
  if (!each_snappy_block(packed, measure)) return undecodable(Codec::snappy, "a block has a wrong length");
  if (total > limit) return over_limit(limit);

  Bytes out = Bytes::allocate(std::exchange(total, 0));
  const auto unpack = [&](std::string_view block) {
    return snappy::RawUncompress(block.data(), block.size(), out.mutable_data() + total) && measure(block);
  };
  if (!each_snappy_block(packed, unpack)) return undecodable(Codec::snappy, "a block is damaged");
  return out;
}

}  // namespace

std::string_view name_of(Codec codec) {
  return codec <= Codec::zstd ? codec_names[std::to_underlying(codec)] : "unknown";
}

std::optional<Codec> parse_codec(std::string_view name) {
  if (name == "uncompressed") return Codec::none;
  const auto found = std::ranges::find(codec_names, name);
  if (found == codec_names.end()) return std::nullopt;
  return static_cast<Codec>(found - codec_names.begin());
}

Bytes compress(Codec codec, std::string_view plain, std::size_t headroom) {
  constexpr std::array packers{pack_plain, pack_gzip, pack_snappy, pack_lz4, pack_zstd};
  KLOG_ASSERT(codec <= Codec::zstd, std::to_underlying(codec));
  return packers[std::to_underlying(codec)](plain, headroom);
}

Result<Bytes> decompress(Codec codec, std::string_view packed, std::size_t limit) {
  switch (codec) {
    case Codec::none:
      if (packed.size() > limit) return over_limit(limit);
      return Bytes::copy_of(packed);
    case Codec::gzip:
      return unpack_gzip(packed, limit);
    case Codec::snappy:
      return unpack_snappy(packed, limit);
    case Codec::lz4:
      return unpack_lz4(packed, limit);
    case Codec::zstd:
      return unpack_zstd(packed, limit);
  }
  return fail(
      ErrorCode::unsupported_compression_type,
      fmt::format("the batch is compressed with codec {}, which Kafka does not have", std::to_underlying(codec)));
}

}  // namespace klog::record
