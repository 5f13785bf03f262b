#pragma once

#include <optional>
#include <string>
#include <vector>

#include "log/batch_info.h"
#include "log/index.h"

namespace klog::tools {

// Holds index entries against the batches of their segment. Each call says what is wrong with the entry, if anything.
// It asks no more than lookups rely on, since Kafka's releases have differed in which entries they write.
class IndexCheck {
 public:
  // `batches` are all of the segment's, in order, and must outlive this.
  IndexCheck(Offset base, const std::vector<log::BatchInfo>& batches) : base_{base}, batches_{batches} {}

  // Entries come in the order of their file.
  std::optional<std::string> problem_with(log::OffsetEntry entry);
  std::optional<std::string> problem_with(log::TimeEntry entry);
  std::optional<std::string> problem_with(log::AbortEntry entry);

 private:
  const log::BatchInfo* batch_holding(Offset offset) const;
  std::optional<std::string> follow(std::string_view what, std::int64_t key);

  Offset base_;
  const std::vector<log::BatchInfo>& batches_;
  std::optional<std::int64_t> last_key_;
};

}  // namespace klog::tools
