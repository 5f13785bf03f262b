#include "client/record_buffer.h"

namespace klog::client {

std::size_t content_size(const OutgoingRecord& record) {
  const auto size_of = [](const record::Field& field) { return field ? field->size() : 0; };
  std::size_t size = size_of(record.key) + size_of(record.value);
  for (const record::Header& header : record.headers) size += header.key.size() + size_of(header.value);
  return size;
}

void RecordBuffer::add(const OutgoingRecord& record) {
  OutgoingRecord& copy = records_.emplace_back(record);
  copy.key = keep(record.key);
  copy.value = keep(record.value);
  size_ += sizeof record + content_size(record) + record.headers.size_bytes();
  if (record.headers.empty()) return;

  auto* headers = static_cast<record::Header*>(arena_.allocate(record.headers.size_bytes(), alignof(record::Header)));
  copy.headers = {headers, record.headers.size()};
  for (const record::Header& header : record.headers) {
    std::construct_at(headers++, record::Header{*keep(header.key), keep(header.value)});
  }
}

void RecordBuffer::clear() {
  records_.clear();
  arena_.release();
  size_ = 0;
}

record::Field RecordBuffer::keep(record::Field field) {
  if (!field) return std::nullopt;
  if (field->empty()) return "";
  auto* to = static_cast<char*>(arena_.allocate(field->size(), 1));
  return std::string_view{to, field->copy(to, field->size())};
}

}  // namespace klog::client
