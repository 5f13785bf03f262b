#include "tiered/stores/stores.h"

#include <algorithm>
#include <random>

#include "base/random.h"
#include "base/strings.h"

namespace klog::tiered {

Result<std::shared_ptr<ObjectStore>> open_store(const config::TieringConfig& config) {
  if (config.url.starts_with("file://")) return stores::open_file_store(config, stores::full_page);
  if (config.url.starts_with("s3://")) return stores::open_s3_store(config, stores::full_page);
  return fail(ErrorCode::invalid_config, "remote.storage.url names no kind of store that klog has",
              "write s3://BUCKET/PREFIX or file:///ABSOLUTE/PATH");
}

namespace stores {

bool is_key(std::string_view text) {
  const std::string path = fmt::format("/{}/", text);
  return is_made_of(text, "-_./") && !path.contains("//") && !path.contains("/./") && !path.contains("/../");
}

Status check_key(std::string_view key) {
  if (is_key(key)) return {};
  return fail(ErrorCode::store_unavailable, fmt::format("{} cannot be the key of an object", quote(key)));
}

Status check_prefix(std::string_view prefix) {
  if (prefix.empty() || (prefix.ends_with('/') && is_key(prefix.substr(0, prefix.size() - 1)))) return {};
  return fail(ErrorCode::store_unavailable, fmt::format("{} cannot be the prefix of a listing", quote(prefix)));
}

std::uint64_t random_bits() {
  thread_local Random random{std::uint64_t{std::random_device{}()} << 32 | std::random_device{}()};
  return random.next();
}

std::unexpected<Error> ends_early(std::string_view object, ObjectStore::Range range) {
  return fail(ErrorCode::corrupt_message, fmt::format("{} ends before the {} bytes at position {} do",
                                                      printable(object), range.length, range.position));
}

std::unexpected<Error> too_large_to_read(std::string_view object) {
  return fail(ErrorCode::corrupt_message, fmt::format("{} is larger than the {} MiB that are read whole",
                                                      printable(object), ObjectStore::max_whole_object >> 20));
}

}  // namespace stores
}  // namespace klog::tiered
