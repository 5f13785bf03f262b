#include <string>
#include <vector>

#include "base/random.h"
#include "record/builder.h"
#include "record/validate.h"
#include "support/test.h"

namespace klog::record {
namespace {

using namespace std::string_literals;
using Catch::Contains;

constexpr Codec all_codecs[] = {Codec::none, Codec::gzip, Codec::snappy, Codec::lz4, Codec::zstd};

Bytes three_records(Codec codec = Codec::none, const ProducerStamp& producer = {}) {
  BatchBuilder builder;
  builder.append(Timestamp{1000}, "a", "one");
  builder.append(Timestamp{3000}, "b", "two", std::array{Header{"trace", "t1"}});
  builder.append(Timestamp{2000}, "c", "three");
  return builder.finish(codec, producer);
}

std::vector<std::string> values_of(BatchView batch) {
  std::vector<std::string> values;
  auto reader = must(RecordReader::open(batch));
  for (Record record; reader.next(record);) values.emplace_back(record.value.value());
  must(reader.status());
  return values;
}

// As a client with a bug would send it: wrong, but with the right CRC.
template <class T>
Bytes with_field(Bytes batch, std::size_t position, T value) {
  store_big(batch.mutable_data() + position, value);
  seal(batch);
  return batch;
}

Bytes with_body(const Bytes& batch, std::string_view body) {
  Bytes changed{std::string{batch.view().substr(0, header_size)}.append(body)};
  seal(changed);
  return changed;
}

Bytes one_record_of(std::string_view body) {
  BatchBuilder builder;
  builder.append(Timestamp{1}, "k", "v");
  return with_body(builder.finish(), body);
}

ErrorCode verdict(Bytes batch, const Rules& rules = {}) { return code_of(validate(std::move(batch), rules)); }

TEST_CASE("a batch has the bytes that Kafka's format prescribes") {
  BatchBuilder builder;
  builder.append(Timestamp{0x0102}, "k", "v", std::array{Header{"h", std::nullopt}});
  const Bytes batch = builder.finish(Codec::none, {.id = ProducerId{7}, .epoch = ProducerEpoch{1}, .base_sequence = 9});

  CHECK(batch.view().substr(0, at::crc) ==
        "\0\0\0\0\0\0\0\0"
        "\0\0\0\x3d"
        "\xff\xff\xff\xff"
        "\x02"s);
  CHECK(batch.view().substr(at::attributes) ==
        "\0\0"
        "\0\0\0\0"
        "\0\0\0\0\0\0\x01\x02"
        "\0\0\0\0\0\0\x01\x02"
        "\0\0\0\0\0\0\0\x07"
        "\0\x01"
        "\0\0\0\x09"
        "\0\0\0\x01"
        "\x16\0\0\0\x02k\x02v\x02\x02h\x01"s);
  CHECK(BatchView{batch.data()}.crc_ok());
}

TEST_CASE("records come back as they went in, with every codec, and null differs from empty") {
  const std::string large(300'000, 'x');
  const std::array headers{Header{"same", "1"}, Header{"same", std::nullopt}, Header{"", ""}};
  for (const Codec codec : all_codecs) {
    CAPTURE(name_of(codec));
    BatchBuilder builder{16};
    builder.append(Timestamp{5000}, std::nullopt, "");
    builder.append(Timestamp{-1}, "", std::nullopt, headers);
    builder.append(Timestamp{1LL << 50}, "key", large);
    Bytes bytes = builder.finish(codec);
    CHECK(builder.empty());
    stamp_position(bytes, Offset{40}, Epoch{3});

    const BatchView batch{bytes.data()};
    CHECK(batch.crc_ok());
    CHECK(batch.codec() == codec);
    CHECK(batch.size() == bytes.size());
    CHECK(batch.end_offset() == Offset{43});
    CHECK(batch.max_timestamp() == Timestamp{1LL << 50});

    auto reader = must(RecordReader::open(batch));
    Record record;
    REQUIRE(reader.next(record));
    CHECK((record.offset == Offset{40} && !record.key && record.value == "" && record.headers.empty()));
    REQUIRE(reader.next(record));
    CHECK((record.timestamp == Timestamp{-1} && record.key == "" && !record.value));
    std::vector<Header> read;
    for (const Header& header : record.headers) read.push_back(header);
    CHECK(std::ranges::equal(read, headers));
    REQUIRE(reader.next(record));
    CHECK((record.offset == Offset{42} && record.value == large));
    CHECK_FALSE(reader.next(record));
    must(reader.status());
  }
}

TEST_CASE("a builder refuses the record that would overfill it, but never the first") {
  BatchBuilder builder;
  CHECK(builder.try_append(10, Timestamp{1}, "k", std::string(100, 'v')));
  const std::size_t size = builder.size();
  CHECK_FALSE(builder.try_append(size + 8, Timestamp{9}, "k", "v"));
  CHECK(builder.try_append(size + 9, Timestamp{2}, "k", "v"));
  const Bytes batch = builder.finish();
  CHECK(batch.size() == size + 9);
  CHECK(BatchView{batch.data()}.max_timestamp() == Timestamp{2});
}

TEST_CASE("a batch can be stamped again for a retry, and with the broker's time") {
  Bytes bytes = three_records(Codec::lz4, {.id = ProducerId{1}, .epoch = ProducerEpoch{0}, .base_sequence = 30});
  stamp_producer(bytes, {.id = ProducerId{2}, .epoch = ProducerEpoch{4}, .base_sequence = 0});
  CHECK(bytes == three_records(Codec::lz4, {.id = ProducerId{2}, .epoch = ProducerEpoch{4}, .base_sequence = 0}));

  stamp_log_append_time(bytes, Timestamp{77});
  const BatchView batch{bytes.data()};
  CHECK(batch.crc_ok());
  auto reader = must(RecordReader::open(batch));
  for (Record record; reader.next(record);) CHECK(record.timestamp == Timestamp{77});
}

TEST_CASE("a buffer may end in a cut-off batch, but not in rubbish") {
  const std::string one{three_records().view()};
  for (std::size_t cut = 0; cut < one.size(); ++cut) {
    const std::string buffer = one + one + one.substr(0, cut);
    Batches batches{buffer};
    std::size_t count = 0;
    for (const BatchView batch : batches) count += batch.bytes() == one;
    REQUIRE((count == 2 && batches.rest().size() == cut && !batches.malformed()));
  }
  const std::string buffer = one + std::string(100, '\0');
  Batches batches{buffer};
  for (const BatchView batch : batches) CHECK(batch.record_count() == 3);
  CHECK(batches.malformed());
}

TEST_CASE("a marker says how its transaction ended") {
  for (const Marker marker : {Marker{true, 5}, Marker{false, 0}}) {
    const Bytes bytes = build_marker(ProducerId{9}, ProducerEpoch{2}, marker, Timestamp{1});
    const BatchView batch{bytes.data()};
    CHECK((batch.crc_ok() && batch.is_control() && batch.is_transactional()));
    CHECK(read_marker(batch) == marker);
  }
  CHECK_FALSE(read_marker(BatchView{three_records().data()}));
}

TEST_CASE("snappy is read in Java's framing too") {
  std::string framed = "\x82SNAPPY\0\0\0\0\x01\0\0\0\x01"s;
  for (const std::string_view part : {"hello, ", "world"}) {
    const Bytes block = compress(Codec::snappy, part);
    append_big(framed, static_cast<std::int32_t>(block.size()));
    framed += block.view();
  }
  CHECK(must(decompress(Codec::snappy, framed)).view() == "hello, world");
  framed.pop_back();
  CHECK(code_of(decompress(Codec::snappy, framed)) == ErrorCode::invalid_record);
}

TEST_CASE("frames are written the way that the pickiest clients need them") {
  const std::string plain(200'000, 'a');
  constexpr char independent_blocks = 0x20, content_size = '\xc0';
  CHECK((compress(Codec::lz4, plain).view()[4] & independent_blocks) != 0);
  CHECK((compress(Codec::zstd, plain).view()[4] & content_size) != 0);
  CHECK(compress(Codec::gzip, plain).view().starts_with("\x1f\x8b"));
}

TEST_CASE("decompression stops at its limit, and refuses a stream that is cut off") {
  const std::string plain(1'000'000, 'a');
  for (const Codec codec : {Codec::gzip, Codec::snappy, Codec::lz4, Codec::zstd}) {
    CAPTURE(name_of(codec));
    const Bytes packed = compress(codec, plain);
    CHECK((must(decompress(codec, packed.view(), plain.size())).view() == plain));
    CHECK(code_of(decompress(codec, packed.view(), plain.size() - 1)) == ErrorCode::message_too_large);
    CHECK(code_of(decompress(codec, packed.view().substr(0, packed.size() - 1))) == ErrorCode::invalid_record);
    CHECK(code_of(decompress(codec, "")) == ErrorCode::invalid_record);
  }
}

TEST_CASE("a good batch passes validation without a copy") {
  for (const Codec codec : all_codecs) {
    const Bytes bytes = three_records(codec);
    CHECK(needs_codec(bytes.view(), {}) == (codec != Codec::none));
    CHECK(must(validate(bytes, {.max_batch_size = bytes.size(), .require_keys = true})).release().data() ==
          bytes.data());
  }
}

TEST_CASE("validation corrects the largest timestamp, which some clients leave unset") {
  for (const Codec codec : all_codecs) {
    const ValidBatch valid = must(validate(with_field(three_records(codec), at::max_timestamp, Timestamp{-1}), {}));
    CHECK(valid.view().max_timestamp() == Timestamp{3000});
    CHECK(valid.view().crc_ok());
  }
}

TEST_CASE("a topic with a codec of its own gets every batch in that codec") {
  for (const Codec sent : all_codecs) {
    for (const Codec stored : all_codecs) {
      const ProducerStamp producer{.id = ProducerId{3}, .epoch = ProducerEpoch{0}, .base_sequence = 6};
      const ValidBatch valid = must(validate(three_records(sent, producer), {.codec = stored}));
      CHECK(valid.view().bytes() == three_records(stored, producer).view());
      CHECK(values_of(valid.view()) == std::vector{"one"s, "two"s, "three"s});
    }
  }
}

TEST_CASE("validation wants exactly one whole batch of format 2") {
  const std::string one{three_records().view()};
  CHECK(verdict({}) == ErrorCode::invalid_record);
  CHECK(verdict(Bytes{one + one}) == ErrorCode::invalid_record);
  CHECK(verdict(Bytes{one.substr(0, 30)}) == ErrorCode::corrupt_message);
  CHECK(verdict(Bytes{one.substr(0, one.size() - 1)}) == ErrorCode::corrupt_message);
  CHECK(verdict(Bytes{one.substr(0, one.size() - 1) + 'x'}) == ErrorCode::corrupt_message);
  CHECK(verdict(with_field(three_records(), at::magic, std::int8_t{1})) == ErrorCode::invalid_record);

  const auto too_large = validate(Bytes{one}, {.max_batch_size = one.size() - 1});
  CHECK(code_of(too_large) == ErrorCode::message_too_large);
  CHECK_THAT(too_large.error().fix, Contains("max.message.bytes"));
}

TEST_CASE("validation refuses a header that lies, or that only a broker may write") {
  CHECK(verdict(with_field(three_records(), at::last_offset_delta, 5)) == ErrorCode::invalid_record);
  for (const std::int32_t count : {0, 2, 4}) {
    const Bytes counted = with_field(three_records(), at::record_count, count);
    CHECK(verdict(with_field(counted, at::last_offset_delta, count - 1)) == ErrorCode::invalid_record);
  }
  CHECK(verdict(build_marker(ProducerId{1}, ProducerEpoch{0}, {}, Timestamp{1})) == ErrorCode::invalid_record);
  CHECK(verdict(with_field(three_records(), at::attributes, attribute::log_append_time)) ==
        ErrorCode::invalid_timestamp);
  CHECK(verdict(three_records(Codec::none, {.id = ProducerId{1}, .epoch = ProducerEpoch{0}})) ==
        ErrorCode::invalid_record);
  CHECK(verdict(three_records(Codec::none, {.transactional = true})) == ErrorCode::invalid_record);
}

TEST_CASE("validation refuses codecs that the producer or the consumers cannot have") {
  CHECK(verdict(with_field(three_records(), at::attributes, std::uint16_t{6})) ==
        ErrorCode::unsupported_compression_type);
  CHECK(verdict(three_records(Codec::zstd), {.allow_zstd = false}) == ErrorCode::unsupported_compression_type);
  CHECK(verdict(with_field(three_records(), at::attributes, std::uint16_t{1})) == ErrorCode::invalid_record);
  const auto linked = validate(with_field(three_records(Codec::lz4), header_size + 4, std::uint8_t{0x40}), {});
  CHECK_THAT(linked.error().cause, Contains("linked blocks"));
}

TEST_CASE("validation looks at every field of every record") {
  CHECK(verdict(one_record_of("\x10\0\0\0\x02k\x02v\0"s)) == ErrorCode::none);
  for (const std::string& body : {
           "\x12\0\0\0\x02k\x02v\0"s,                      // Longer than the batch.
           "\x12\0\0\0\x02k\x02v\0\0"s,                    // Longer than its fields.
           "\x10\0\0\x02\x02k\x02v\0"s,                    // The first record, with offset delta 1.
           "\x10\0\0\0\x02k\x7ev\0"s,                      // A value that runs past the end.
           "\x0e\0\0\0\x03\x02v\0"s,                       // A key of length -2.
           "\x10\0\0\0\x02k\x02v\x01"s,                    // -1 headers.
           "\x14\0\0\0\x02k\x02v\x02\x01\x01"s,            // A header whose key is null.
           "\x1a\0\0\x80\x80\x80\x80\x80\0\x02k\x02v\0"s,  // An int of six bytes.
       }) {
    CHECK(verdict(one_record_of(body)) == ErrorCode::invalid_record);
  }
}

TEST_CASE("validation applies the topic's rules for keys and timestamps") {
  BatchBuilder builder;
  builder.append(Timestamp{-1}, "", "an empty key is a key, and no timestamp is never out of range");
  CHECK(verdict(builder.finish(), {.require_keys = true, .earliest = Timestamp{5}}) == ErrorCode::none);
  builder.append(Timestamp{1}, std::nullopt, "v");
  CHECK(verdict(builder.finish(Codec::gzip), {.require_keys = true}) == ErrorCode::invalid_record);

  CHECK(verdict(three_records(), {.earliest = Timestamp{1000}, .latest = Timestamp{3000}}) == ErrorCode::none);
  CHECK(verdict(three_records(), {.earliest = Timestamp{1001}}) == ErrorCode::invalid_timestamp);
  const auto late = validate(three_records(), {.latest = Timestamp{2999}});
  CHECK(code_of(late) == ErrorCode::invalid_timestamp);
  CHECK_THAT(late.error().message(), Contains("record 1") && Contains("message.timestamp.after.max.ms"));
}

TEST_CASE("whatever passes validation can be read, however it was mangled") {
  Random random{1};
  int passed = 0;
  for (int round = 0; round < 5000; ++round) {
    Bytes bytes = three_records(random.pick(all_codecs));
    for (std::size_t flips = 1 + random.below(3); flips > 0; --flips) {
      bytes.mutable_data()[at::attributes + random.below(bytes.size() - at::attributes)] =
          static_cast<char>(random.next());
    }
    seal(bytes);
    const auto valid = validate(bytes, {});
    if (!valid) continue;
    ++passed;
    auto reader = must(RecordReader::open(valid->view()));
    for (Record record; reader.next(record);) {
    }
    must(reader.status());
  }
  CHECK((passed > 100 && passed < 4900));
}

}  // namespace
}  // namespace klog::record
