#pragma once

#include <string>

#include "tiered/stores/s3_client.h"

namespace klog::tiered::stores {

// Sends an object in one PUT if it fits one part, and else as a multipart upload.
class S3Writer final : public ObjectStore::Upload {
 public:
  // S3 takes 10,000 parts, all but the last of 5 MiB or more.
  static constexpr std::size_t part_size = std::size_t{8} << 20;

  S3Writer(S3Client& client, std::string key) : client_{client}, key_{std::move(key)} {}
  ~S3Writer() override;

  Status write(std::string_view bytes) override;
  Status finish() override;

 private:
  Result<HttpResponse> send(S3Call call);
  Result<std::string> put_buffer(std::map<std::string, std::string> query);
  Status send_part();
  Status publish();

  S3Client& client_;
  const std::string key_;
  std::string buffer_;
  std::string upload_id_;  // Empty unless a multipart upload is open.
  int part_count_ = 0;
  std::string parts_xml_;
  Status status_;  // A failure sticks, so that an object with a hole is never published.
};

}  // namespace klog::tiered::stores
