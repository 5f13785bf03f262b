#include "runtime/disk.h"

namespace klog {

Result<Bytes> File::read_exactly(std::uint64_t position, std::size_t length) const {
  Bytes bytes = Bytes::allocate(length);
  const std::size_t count = KLOG_TRY(read(position, {bytes.mutable_data(), length}));
  if (count == length) return bytes;
  return fail(ErrorCode::kafka_storage_error,
              fmt::format("a file ends {} bytes into a read of {} at position {}", count, length, position));
}

Result<Bytes> Disk::read_file(const std::string& path) {
  const auto file = KLOG_TRY(open(path, Open::read_only));
  return file->read_exactly(0, file->size());
}

Status Disk::replace_file(const std::string& path, std::string_view content) {
  const std::string staged = path + ".tmp";
  const auto file = KLOG_TRY(open(staged, Open::fresh));
  KLOG_TRY(file->append(content));
  KLOG_TRY(file->sync());
  KLOG_TRY(rename(staged, path));
  return sync_directory(parent_directory(path));
}

std::string parent_directory(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

}  // namespace klog
