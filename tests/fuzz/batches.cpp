// Record batches, as a producer sends them and as a consumer reads them, and the codecs by themselves.
#include "fuzz/target.h"
#include "record/builder.h"
#include "record/validate.h"

namespace klog::fuzz {
namespace {

using record::BatchView;
using record::Codec;

constexpr Codec every_codec[] = {Codec::none, Codec::gzip, Codec::snappy, Codec::lz4, Codec::zstd};
constexpr std::size_t plain_limit = 1 << 16;

Codec take_codec(std::string_view& input) { return every_codec[take_byte(input) % std::size(every_codec)]; }

std::string spell(record::Field field) { return field ? fmt::format("{}:{}", field->size(), *field) : "null"; }

// All that a consumer sees of the records, as text to compare.
Result<std::string> content_of(BatchView batch) {
  auto reader = KLOG_TRY(record::RecordReader::open(batch));
  std::string text;
  for (record::Record each; reader.next(each);) {
    text += fmt::format("{} {} {} {}", each.offset - batch.base_offset(), each.timestamp, spell(each.key),
                        spell(each.value));
    std::size_t headers = 0;
    for (const record::Header header : each.headers) {
      text += spell(header.key) + spell(header.value);
      ++headers;
    }
    KLOG_ASSERT(headers == each.headers.size(), headers, each.headers.size());
  }
  KLOG_TRY(reader.status());
  return text;
}

// What the broker stores, consumers can read, and compaction can rewrite.
void check_stored(BatchView batch) {
  KLOG_ASSERT(batch.plausible());
  KLOG_ASSERT(batch.crc_ok());
  const std::string content = must(content_of(batch));
  auto reader = must(record::RecordReader::open(batch));
  record::BatchRewriter rewriter{batch, std::nullopt};
  for (record::Record each; reader.next(each);) {
    KLOG_ASSERT(each.offset <= batch.last_offset(), each.offset);
    KLOG_ASSERT(each.timestamp <= batch.max_timestamp(), each.timestamp, batch.max_timestamp());
    rewriter.keep(each);
  }
  const Bytes rewritten = rewriter.finish();
  KLOG_ASSERT(must(content_of(BatchView{rewritten.data()})) == content);
}

// A byte of options and one for the topic's codec, then the batch.
void run_batch(std::string_view input) {
  const std::uint8_t options = take_byte(input);
  record::Rules rules{.max_plain_size = plain_limit, .require_keys = (options & 1) != 0};
  if (const Codec codec = take_codec(input); (options & 2) != 0) rules.codec = codec;
  Bytes bytes = Bytes::copy_of(input);
  // Hardly any mutation would get past the CRC.
  if ((options & 4) == 0 && bytes.size() >= record::header_size) record::seal(bytes);

  for (const BatchView batch : record::Batches{bytes.view()}) {
    // A reader's own limit is so high that reaching it would take all the fuzzer's time.
    if (batch.codec() != Codec::none && !record::decompress(batch.codec(), batch.body(), plain_limit)) continue;
    accepted(content_of(batch));
    record::read_marker(batch);
  }
  record::needs_codec(bytes.view(), rules);
  auto valid = record::validate(std::move(bytes), rules);
  if (!accepted(valid)) return;
  Bytes stored = std::move(*valid).release();
  record::stamp_position(stored, Offset{100}, Epoch{1});
  check_stored(BatchView{stored.data()});
}

Seeds batch_seeds() {
  const Bytes marker = record::build_marker(ProducerId{7}, ProducerEpoch{1}, {.commit = true}, Timestamp{1000});
  Seeds seeds{std::string{0, 0}.append(marker.view())};
  const record::Header headers[] = {{"trace", "1"}, {"empty", std::nullopt}};
  for (const Codec codec : every_codec) {
    record::BatchBuilder builder;
    builder.append(Timestamp{1000}, "key", "value value value value", headers);
    builder.append(Timestamp{900}, std::nullopt, "");
    builder.append(Timestamp{2000}, "key", std::nullopt);
    const Bytes batch = builder.finish(codec, {ProducerId{7}, ProducerEpoch{1}, 0, true});
    seeds.push_back(std::string{0, 0}.append(batch.view()));
    seeds.push_back(std::string{2, 3}.append(batch.view()));
  }
  return seeds;
}

// A byte for the codec, then bytes that are taken both as compressed and as plain.
void run_codec(std::string_view input) {
  const Codec codec = take_codec(input);
  if (codec == Codec::none) return;
  const Result<Bytes> plain = record::decompress(codec, input, plain_limit);
  if (accepted(plain)) KLOG_ASSERT(plain->size() <= plain_limit, plain->size());
  KLOG_ASSERT(must(record::decompress(codec, record::compress(codec, input).view())).view() == input);
}

Seeds codec_seeds() {
  Seeds seeds;
  for (const Codec codec : every_codec) {
    for (const std::size_t size : {std::size_t{1}, std::size_t{300}, plain_limit}) {
      const Bytes packed = record::compress(codec, std::string(size, 'a'));
      if (codec != Codec::none) seeds.push_back(byte_of(static_cast<std::size_t>(codec)).append(packed.view()));
    }
  }
  return seeds;
}

}  // namespace

const Target batches{"batches", run_batch, batch_seeds};
const Target codecs{"codecs", run_codec, codec_seeds};

}  // namespace klog::fuzz
