#include "tiered/stores/s3_writer.h"

#include "tiered/stores/xml.h"

namespace klog::tiered::stores {

S3Writer::~S3Writer() {
  if (upload_id_.empty()) return;
  (void)send({.method = "DELETE", .query = {{"uploadId", upload_id_}}, .patience = {.stall = {1s}, .retry_for = 0s}});
}

// A full buffer waits for more bytes, since only they show that it is not the whole object.
Status S3Writer::write(std::string_view bytes) {
  while (status_ && bytes.size() > part_size - buffer_.size()) {
    const std::size_t room = part_size - buffer_.size();
    buffer_.reserve(part_size);
    buffer_ += bytes.substr(0, room);
    bytes.remove_prefix(room);
    status_ = send_part();
  }
  if (status_) buffer_ += bytes;
  return status_;
}

Status S3Writer::finish() {
  if (status_) status_ = publish();
  return status_;
}

// NoSuchUpload may mean that the upload was aborted, or that an attempt whose answer was lost completed it. An object
// of this key would not tell which, as it may be an older one. So it is a failure like any other.
Result<HttpResponse> S3Writer::send(S3Call call) {
  call.action = "upload";
  call.key = key_;
  auto response = client_.call(call);
  if (!response) response.error().code = ErrorCode::store_unavailable;
  return response;
}

// Gives the ETag, whose presence also shows that it was S3 that said yes.
Result<std::string> S3Writer::put_buffer(std::map<std::string, std::string> query) {
  const HttpResponse response = KLOG_TRY(send({.method = "PUT", .query = std::move(query), .body = buffer_}));
  buffer_.clear();
  if (std::string etag = response.header("etag"); !etag.empty()) return etag;
  return client_.nonsense({.action = "upload", .key = key_}, "the answer has no ETag");
}

Status S3Writer::send_part() {
  if (upload_id_.empty()) {
    const S3Call create{.method = "POST", .query = {{"uploads", ""}}, .answer = "InitiateMultipartUploadResult"};
    const HttpResponse created = KLOG_TRY(send(create));
    upload_id_ = xml::text(created.body.view(), "UploadId");
    if (upload_id_.empty()) return client_.nonsense({.action = "upload", .key = key_}, "the answer has no UploadId");
  }
  const std::string number = std::to_string(++part_count_);
  const std::string etag = KLOG_TRY(put_buffer({{"partNumber", number}, {"uploadId", upload_id_}}));
  parts_xml_ += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, xml::escape(etag));
  return {};
}

Status S3Writer::publish() {
  if (upload_id_.empty()) {
    KLOG_TRY(put_buffer({}));
    return {};
  }
  KLOG_TRY(send_part());
  const std::string parts = fmt::format(
      R"(<CompleteMultipartUpload xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{}</CompleteMultipartUpload>)",
      parts_xml_);
  const S3Call complete{
      .method = "POST", .query = {{"uploadId", upload_id_}}, .body = parts, .answer = "CompleteMultipartUploadResult"};
  KLOG_TRY(send(complete));
  upload_id_.clear();
  return {};
}

}  // namespace klog::tiered::stores
