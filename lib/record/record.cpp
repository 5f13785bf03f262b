#include "record/record.h"

#include "record/parse.h"

namespace klog::record {

void Headers::Iterator::operator++() {
  const char* from = rest_.data();
  const char* const end = from + rest_.size();
  if (!detail::parse_header(from, end, header_.emplace())) header_.reset();
  rest_ = {from, end};
}

Result<RecordReader> RecordReader::open(BatchView batch) {
  // Compaction leaves an emptied batch with no body, whatever its codec.
  if (batch.codec() == Codec::none || batch.body().empty()) return RecordReader{batch, {}};
  Bytes plain = KLOG_TRY(decompress(batch.codec(), batch.body()));
  return RecordReader{batch, std::move(plain)};
}

RecordReader::RecordReader(BatchView batch, Bytes buffer)
    : batch_{batch}, buffer_{std::move(buffer)}, left_{batch.record_count()} {
  const std::string_view records = batch.codec() == Codec::none ? batch.body() : buffer_.view();
  cursor_ = records.data();
  end_ = cursor_ + records.size();
}

bool RecordReader::next(Record& record) {
  detail::RawRecord raw_record;
  if (left_ == 0 || !detail::parse_record(cursor_, end_, raw_record)) return false;
  --left_;
  record.offset = batch_.base_offset() + raw_record.offset_delta;
  record.timestamp = batch_.has_log_append_time()
                         ? batch_.max_timestamp()
                         : detail::add_delta(batch_.base_timestamp(), raw_record.timestamp_delta);
  record.key = raw_record.key;
  record.value = raw_record.value;
  record.headers = raw_record.headers;
  return true;
}

Status RecordReader::status() const {
  if (left_ == 0 && cursor_ == end_) return {};
  const std::int32_t count = batch_.record_count();
  return fail(ErrorCode::invalid_record,
              left_ == 0
                  ? fmt::format("the batch at offset {} has bytes after its {} records", batch_.base_offset(), count)
                  : fmt::format("record {} of {} in the batch at offset {} is missing or malformed", count - left_ + 1,
                                count, batch_.base_offset()));
}

// The key is a version and a type, 0 for abort and 1 for commit; the value is a version and the coordinator's epoch.
std::optional<Marker> read_marker(BatchView batch) {
  if (!batch.is_control()) return std::nullopt;
  auto reader = RecordReader::open(batch);
  Record record;
  if (!reader || !reader->next(record)) return std::nullopt;
  const std::string_view key = record.key.value_or(""), value = record.value.value_or("");
  if (key.size() < 4 || value.size() < 6) return std::nullopt;
  const auto type = load_big<std::uint16_t>(key.data() + 2);
  if (type > 1) return std::nullopt;
  return Marker{.commit = type == 1, .coordinator_epoch = load_big<std::int32_t>(value.data() + 2)};
}

}  // namespace klog::record
