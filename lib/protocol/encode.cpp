#include "protocol/encode.h"

namespace klog::protocol::detail {

// Kafka wants tags in rising order, whatever their order in the list of fields.
void FieldWriter::keep(std::uint32_t tag, Writer&& content) {
  const auto later = std::ranges::find_if(tagged_, [&](const auto& field) { return field.first > tag; });
  tagged_.emplace(later, tag, std::move(content).finish());
}

void FieldWriter::finish() {
  if (!out_.dialect().flexible) return;
  out_.uvarint(tagged_.size());
  for (const auto& [tag, content] : tagged_) {
    out_.uvarint(tag);
    out_.uvarint(content.size());
    out_.append(content);
  }
}

}  // namespace klog::protocol::detail
