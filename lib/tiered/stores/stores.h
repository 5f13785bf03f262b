// The two real stores, and what they share.
#pragma once

#include "tiered/object_store.h"

namespace klog::tiered::stores {

// The most entries that S3 puts on a page.
inline constexpr std::size_t full_page = 1000;

Result<std::shared_ptr<ObjectStore>> open_file_store(const config::TieringConfig& config, std::size_t page_size);
Result<std::shared_ptr<ObjectStore>> open_s3_store(const config::TieringConfig& config, std::size_t page_size);

// A key means the same as a path and in a URL: it needs no escapes, and has no empty, "." or ".." step.
bool is_key(std::string_view text);
Status check_key(std::string_view key);
Status check_prefix(std::string_view prefix);

// For names and jitter, not for secrets.
std::uint64_t random_bits();

std::unexpected<Error> ends_early(std::string_view object, ObjectStore::Range range);
std::unexpected<Error> too_large_to_read(std::string_view object);
inline constexpr std::string_view cancelled_cause = "the node is stopping";

}  // namespace klog::tiered::stores
