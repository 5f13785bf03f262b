#include "record/validate.h"

#include <algorithm>

#include "record/parse.h"

namespace klog::record {
namespace {

std::unexpected<Error> invalid(std::string cause, std::string fix = {}) {
  return fail(ErrorCode::invalid_record, std::move(cause), std::move(fix));
}

Status check_size(std::size_t size, const Rules& rules) {
  if (size <= rules.max_batch_size) return {};
  return fail(ErrorCode::message_too_large,
              fmt::format("the batch has {} bytes and the topic takes at most {}", size, rules.max_batch_size),
              "send smaller batches or records, or raise the topic's max.message.bytes");
}

Status check_framing(std::string_view records, const Rules& rules) {
  if (records.empty()) return invalid("there is no batch for the partition");
  // Older formats have their magic byte in the same place.
  if (records.size() > at::magic && records[at::magic] != current_magic) {
    return invalid(fmt::format("the batch is of format {}, and only format 2 is stored", int{records[at::magic]}),
                   "use a client for Kafka 0.11 or later");
  }
  const BatchView batch{records.data()};
  if (records.size() < header_size || batch.size() < header_size || batch.size() > records.size()) {
    return fail(ErrorCode::corrupt_message,
                fmt::format("the batch's length does not fit the {} bytes that were sent", records.size()));
  }
  if (batch.size() < records.size()) return invalid("a request may carry only one batch for each partition");
  KLOG_TRY(check_size(batch.size(), rules));
  if (!batch.crc_ok()) return fail(ErrorCode::corrupt_message, "the batch does not match its CRC");
  return {};
}

bool has_linked_lz4_blocks(std::string_view frame) {
  constexpr std::size_t flags = 4;
  constexpr char independent = 0x20;
  return frame.size() > flags && (frame[flags] & independent) == 0;
}

Status check_header(BatchView batch, const Rules& rules) {
  if ((batch.attributes() & (attribute::control | attribute::delete_horizon)) != 0) {
    return invalid("only a broker may write control batches and delete horizons");
  }
  if (batch.has_log_append_time()) {
    return fail(ErrorCode::invalid_timestamp, "only a broker may give a batch the timestamp type LogAppendTime");
  }
  if (batch.record_count() <= 0 || batch.record_count() - 1 != batch.last_offset_delta()) {
    return invalid(fmt::format("the batch says that it has {} records, and that the last has offset delta {}",
                               batch.record_count(), batch.last_offset_delta()));
  }
  if (batch.has_producer() && (batch.base_sequence() < 0 || raw(batch.producer_epoch()) < 0)) {
    return invalid(fmt::format("the batch of producer {} has epoch {} and sequence {}; neither may be negative",
                               batch.producer_id(), batch.producer_epoch(), batch.base_sequence()));
  }
  if (batch.is_transactional() && !batch.has_producer()) return invalid("a transactional batch needs a producer id");
  if (batch.codec() == Codec::zstd && !rules.allow_zstd) {
    return fail(ErrorCode::unsupported_compression_type, "zstd needs version 7 of the Produce request",
                "use a newer client, or another codec");
  }
  // liblz4 reads such a frame, but stored, it would stop every Java consumer.
  if (batch.codec() == Codec::lz4 && has_linked_lz4_blocks(batch.body())) {
    return invalid("the batch's lz4 frame has linked blocks", "compress with independent blocks");
  }
  return {};
}

[[gnu::cold, gnu::noinline]] std::unexpected<Error> out_of_time(std::int32_t index, Timestamp time,
                                                                const Rules& rules) {
  const bool early = time < rules.earliest;
  return fail(ErrorCode::invalid_timestamp,
              fmt::format("record {} of the batch has timestamp {}, and the {} that the topic takes now is {}", index,
                          time, early ? "earliest" : "latest", early ? rules.earliest : rules.latest),
              fmt::format("check the producer's clock, or raise the topic's message.timestamp.{}.max.ms",
                          early ? "before" : "after"));
}

[[gnu::cold, gnu::noinline]] std::unexpected<Error> bad_record(std::int32_t index, std::string_view problem) {
  return invalid(fmt::format("record {} of the batch {}", index, problem));
}

// Returns the largest timestamp. This is the hottest loop of a broker.
Result<Timestamp> check_records(BatchView batch, std::string_view records, const Rules& rules,
                                std::optional<std::int32_t>* culprit) {
  const char* cursor = records.data();
  const char* const end = cursor + records.size();
  const std::int32_t count = batch.record_count();
  const Timestamp base = batch.base_timestamp(), earliest = rules.earliest, latest = rules.latest;
  const bool require_keys = rules.require_keys;
  const auto blame = [culprit](std::int32_t index) {
    if (culprit) *culprit = index;
    return index;
  };

  Timestamp largest = none_of<Timestamp>;
  for (std::int32_t index = 0; index < count; ++index) {
    detail::RawRecord record;
    if (!detail::parse_record(cursor, end, record)) return bad_record(index, "is missing or malformed");
    if (record.offset_delta != index) return bad_record(index, "has the offset delta of another");
    if (require_keys && !record.key) return bad_record(blame(index), "has no key, which a compacted topic needs");
    const Timestamp time = detail::add_delta(base, record.timestamp_delta);
    if ((time < earliest || time > latest) && time != none_of<Timestamp>) return out_of_time(blame(index), time, rules);
    largest = std::max(largest, time);
  }
  if (cursor != end) return invalid(fmt::format("the batch has bytes after its {} records", count));
  return largest;
}

Bytes recompress(BatchView batch, std::string_view plain, Codec codec) {
  Bytes result = compress(codec, plain, header_size);
  batch.bytes().copy(result.mutable_data(), header_size);
  const int attributes = (batch.attributes() & ~attribute::codec) | std::to_underlying(codec);
  store_big(result.mutable_data() + at::attributes, static_cast<std::uint16_t>(attributes));
  return result;
}

}  // namespace

Result<ValidBatch> validate(Bytes records, const Rules& rules, std::optional<std::int32_t>* culprit) {
  KLOG_TRY(check_framing(records.view(), rules));
  const BatchView batch{records.data()};
  KLOG_TRY(check_header(batch, rules));

  Bytes decompressed;
  if (batch.codec() != Codec::none)
    decompressed = KLOG_TRY(decompress(batch.codec(), batch.body(), rules.max_plain_size));
  const std::string_view plain = batch.codec() == Codec::none ? batch.body() : decompressed.view();
  const Timestamp largest = KLOG_TRY(check_records(batch, plain, rules, culprit));

  const Codec codec = rules.codec.value_or(batch.codec());
  if (codec == batch.codec() && largest == batch.max_timestamp()) [[likely]]
    return ValidBatch{std::move(records)};

  if (codec != batch.codec()) {
    records = recompress(batch, plain, codec);
    KLOG_TRY(check_size(records.size(), rules));
  }
  store_big(records.mutable_data() + at::max_timestamp, largest);
  seal(records);
  return ValidBatch{std::move(records)};
}

bool needs_codec(std::string_view records, const Rules& rules) {
  if (records.size() < header_size) return false;
  return BatchView{records.data()}.codec() != Codec::none || rules.codec.value_or(Codec::none) != Codec::none;
}

}  // namespace klog::record
