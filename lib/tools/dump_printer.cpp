#include "tools/dump_printer.h"

#include "base/strings.h"
#include "text/record_json.h"

namespace klog::tools {
namespace {

std::string field_as_text(record::Field field) {
  if (!field) return "null";
  std::string escaped;
  for (const char byte : *field) {
    if (byte == '"' || byte == '\\') escaped += '\\';
    escaped += byte;
  }
  return fmt::format("\"{}\"", printable(escaped));
}

}  // namespace

void DumpPrinter::begin_file(const std::string& path, std::optional<TopicPartition> partition) {
  path_ = path;
  path_printed_ = false;
  partition_ = std::move(partition);
}

void DumpPrinter::begin_line(std::string_view type, std::uint64_t position) {
  if (as_json_) {
    json_.emplace(out_).begin_object().field("type", type).field("file", path_).field("position", position);
    return;
  }
  if (!std::exchange(path_printed_, true)) out_ += printable(path_) + '\n';
  fmt::format_to(std::back_inserter(out_), "{:>10}  {}", position, type);
}

void DumpPrinter::field(std::string_view name, const auto& value) {
  if (as_json_) {
    json_->field(name, value);
  } else {
    fmt::format_to(std::back_inserter(out_), " {}={}", name, value);
  }
}

// Text leaves out what JSON calls null.
template <class T>
void DumpPrinter::field(std::string_view name, const std::optional<T>& value) {
  if (value) {
    field(name, *value);
  } else if (as_json_) {
    json_->key(name).null();
  }
}

void DumpPrinter::decoded_fields(const Decoded& decoded) {
  if (as_json_) {
    json_->key("decoded").begin_object().field("kind", decoded.kind);
    json_->key("key").raw(decoded.key.value_or("null")).key("value").raw(decoded.value.value_or("null")).end_object();
    return;
  }
  field("kind", decoded.kind);
  if (decoded.key) field("key", printable(*decoded.key));
  field("value", printable(decoded.value.value_or("null")));
}

void DumpPrinter::end_line() {
  constexpr std::size_t block_size = 64 << 10;
  if (as_json_) json_->end_object();
  out_ += '\n';
  if (out_.size() >= block_size) flush();
}

void DumpPrinter::flush() {
  write_(out_);
  out_.clear();
}

void DumpPrinter::batch(std::uint64_t position, record::BatchView batch, bool crc_ok) {
  const auto flag = [&](std::string_view name, bool value) {
    if (value || as_json_) field(name, value);
  };
  begin_line("batch", position);
  field("base_offset", batch.base_offset());
  field("last_offset", batch.last_offset());
  field("records", batch.record_count());
  field("size", batch.size());
  field("leader_epoch", if_set(batch.leader_epoch()));
  field("codec", name_of(batch.codec()));
  field("max_timestamp", if_set(batch.max_timestamp()));
  flag("log_append_time", batch.has_log_append_time());
  field("producer_id", if_set(batch.producer_id()));
  field("producer_epoch", if_set(batch.producer_epoch()));
  field("base_sequence", batch.base_sequence() < 0 ? std::nullopt : std::optional{batch.base_sequence()});
  flag("transactional", batch.is_transactional());
  flag("control", batch.is_control());
  field("crc_ok", crc_ok);
  end_line();
}

void DumpPrinter::record(std::uint64_t position, const record::Record& record, const std::optional<Decoded>& decoded) {
  std::vector<record::Header> headers;
  for (const record::Header& header : record.headers) headers.push_back(header);

  begin_line("record", position);
  if (as_json_) {
    field("topic", partition_ ? std::optional{partition_->topic} : std::nullopt);
    field("partition", partition_ ? std::optional{partition_->partition} : std::nullopt);
  }
  field("offset", record.offset);
  field("timestamp", if_set(record.timestamp));
  if (as_json_) text::write_content(*json_, record.key, record.value, headers);
  if (decoded) {
    decoded_fields(*decoded);
  } else if (!as_json_) {
    field("key", field_as_text(record.key));
    field("value", field_as_text(record.value));
    for (const auto& [key, value] : headers) field(fmt::format("header[{}]", field_as_text(key)), field_as_text(value));
  }
  end_line();
}

void DumpPrinter::marker(std::uint64_t position, record::BatchView batch, record::Marker marker) {
  begin_line("marker", position);
  field("offset", batch.base_offset());
  field("producer_id", batch.producer_id());
  field("outcome", marker.commit ? "commit" : "abort");
  field("coordinator_epoch", marker.coordinator_epoch);
  end_line();
}

void DumpPrinter::entry(std::uint64_t position, Offset base, log::OffsetEntry entry) {
  begin_line("offset_entry", position);
  field("offset", base + entry.relative_offset);
  field("log_position", entry.position);
  end_line();
}

void DumpPrinter::entry(std::uint64_t position, Offset base, log::TimeEntry entry) {
  begin_line("time_entry", position);
  field("timestamp", entry.timestamp);
  field("offset", base + entry.relative_offset);
  end_line();
}

void DumpPrinter::entry(std::uint64_t position, Offset, log::AbortEntry entry) {
  begin_line("abort_entry", position);
  field("producer_id", entry.transaction.producer);
  field("first_offset", entry.transaction.first_offset);
  field("last_offset", entry.transaction.marker_offset);
  field("last_stable_offset", entry.transaction.stable_offset);
  end_line();
}

void DumpPrinter::journal(const raft::Replica& owner) {
  begin_line("journal", 0);
  field("node", owner.node);
  field("directory", owner.directory);
  end_line();
}

void DumpPrinter::write(std::uint64_t position, const raft::Write& write) {
  begin_line("write", position);
  field("term", write.ballot.term);
  field("vote", write.ballot.vote);
  field("commit_index", write.commit);
  field("first_index", write.first);
  field("entries", write.entries.size());
  end_line();
}

void DumpPrinter::snapshot(std::uint64_t position, const raft::Snapshot& snapshot) {
  begin_line("snapshot", position);
  field("index", snapshot.last.index);
  field("term", snapshot.last.term);
  field("size", snapshot.data.size());
  end_line();
}

void DumpPrinter::metadata(std::uint64_t position, raft::Position place, const Decoded& decoded) {
  begin_line("metadata", position);
  field("index", place.index);
  field("term", place.term);
  decoded_fields(decoded);
  end_line();
}

void DumpPrinter::damage(std::uint64_t position, std::string_view message) {
  begin_line("damage", position);
  if (as_json_) {
    field("message", message);
  } else {
    out_ += ": " + printable(message);
  }
  end_line();
}

}  // namespace klog::tools
