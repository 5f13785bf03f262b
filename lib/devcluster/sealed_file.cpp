#include "devcluster/sealed_file.h"

#include "base/crc32c.h"
#include "base/endian.h"
#include "runtime/posix_disk.h"

namespace klog::devcluster {

Status save_sealed(const std::string& path, std::string_view heading, const Payload& body) {
  const Bytes bytes = KLOG_TRY(body.flatten());
  std::string content{heading};
  append_big(content, crc32c(bytes.view()));
  content += bytes.view();
  PosixDisk disk;
  const auto before = disk.read_file(path);
  return before && before->view() == content ? Status{} : disk.replace_file(path, content);
}

Result<Bytes> load_sealed(const std::string& path, std::string_view heading) {
  const Bytes content = KLOG_TRY(PosixDisk{}.read_file(path));
  const std::size_t start = heading.size() + 4;
  const bool intact = content.size() >= start && content.view().starts_with(heading) &&
                      load_big<std::uint32_t>(content.data() + start - 4) == crc32c(content.view().substr(start));
  return intact ? content.slice(start) : Bytes{};
}

}  // namespace klog::devcluster
