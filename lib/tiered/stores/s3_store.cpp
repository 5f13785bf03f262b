#include "runtime/posix/process.h"
#include "runtime/posix_disk.h"
#include "tiered/stores/s3_client.h"
#include "tiered/stores/s3_writer.h"
#include "tiered/stores/stores.h"
#include "tiered/stores/xml.h"

namespace klog::tiered::stores {
namespace {

// The last attempt starts within 6 s, and stalls within 4 more. A trickle counts as a stall.
constexpr Patience consumer_patience{.stall = {.time = 4s, .bytes = 16 << 10}, .retry_for = 6s};

// A listing gives the unfinished uploads and then the objects, so that one which finishes meanwhile is not missed.
// Its cursor is "uploads KEY\nID", or "objects TOKEN".
constexpr std::string_view among_uploads = "uploads ", among_objects = "objects ";

class S3Store final : public ObjectStore {
 public:
  S3Store(std::unique_ptr<S3Client> client, std::size_t page_size)
      : client_{std::move(client)}, page_size_{std::to_string(page_size)} {}

  Result<std::unique_ptr<Upload>> upload(const std::string& key) override {
    KLOG_TRY(check_key(key));
    if (client_->cancelled()) {
      return fail(ErrorCode::store_unavailable,
                  fmt::format("cannot upload {}: {}", client_->name_of(key), cancelled_cause));
    }
    return std::make_unique<S3Writer>(*client_, key);
  }

  Result<Bytes> read(const std::string& key, std::optional<Range> range) override {
    const S3Call call{.action = "read",
                      .method = "GET",
                      .key = key,
                      .range = range,
                      .max_response = range ? range->length : max_whole_object,
                      .patience = consumer_patience};
    const HttpResponse response = KLOG_TRY(client_->call(call));
    if (range) return range_from(response, call);
    if (response.status != 200) return client_->nonsense(call, "the server did not send the whole object");
    if (response.oversized) return too_large_to_read(client_->name_of(key));
    return response.body;
  }

  Result<Page> list(const std::string& prefix, const std::string& cursor) override {
    S3Call call{.action = "list", .method = "GET", .key = prefix, .is_listing = true};
    auto page = cursor.starts_with(among_objects) ? list_objects(call, cursor) : list_uploads(call, cursor);
    if (page && page->next == cursor) return client_->nonsense(call, "the listing does not advance");
    return page;
  }

  Status remove(const Entry& entry) override {
    S3Call call{.action = "delete", .method = "DELETE", .key = entry.key};
    if (!entry.upload.empty()) call.query["uploadId"] = entry.upload;
    const auto response = client_->call(call);
    if (response || response.error().code == ErrorCode::not_found) return {};
    return fail(response.error());
  }

  void cancel() override { client_->cancel(); }

 private:
  // S3 cuts a range at the end of the object, and answers 416 if nothing is left. A server that ignores Range answers
  // 200, which will do if the range was all of the object.
  Result<Bytes> range_from(const HttpResponse& response, const S3Call& call) const {
    const Range range = *call.range;
    if (response.status == 416) return ends_early(client_->name_of(call.key), range);
    const std::size_t size = response.body.size();
    const std::string sent = response.header("content-range");
    const std::string expected = fmt::format("bytes {}-{}/", range.position, range.position + size - 1);
    const bool is_whole = response.status == 200 && range.position == 0;
    if (!response.oversized && (is_whole || (response.status == 206 && sent.starts_with(expected)))) {
      if (size == range.length) return response.body;
      if (is_whole || sent == fmt::format("{}{}", expected, range.position + size)) {
        return ends_early(client_->name_of(call.key), range);
      }
    }
    return client_->nonsense(call, "the server did not send the range that it was asked for");
  }

  // MinIO takes `prefix` for a whole key here. So this asks for the bucket's uploads from the prefix on, and stops
  // where they leave it.
  Result<Page> list_uploads(S3Call& call, std::string_view cursor) {
    const std::string start = client_->prefix() + call.key;
    call.answer = "ListMultipartUploadsResult";
    call.query = {{"uploads", ""}, {"max-uploads", page_size_}};
    if (const std::size_t split = cursor.rfind('\n'); cursor.starts_with(among_uploads) && split != cursor.npos) {
      call.query["key-marker"] = cursor.substr(among_uploads.size(), split - among_uploads.size());
      call.query["upload-id-marker"] = cursor.substr(split + 1);
    } else if (!start.empty()) {
      call.query["key-marker"] = start;
    }
    const HttpResponse response = KLOG_TRY(client_->call(call));
    const std::string_view document = response.body.view();
    Page page{.next = std::string{among_objects}};
    for (const std::string_view upload : xml::elements(document, "Upload")) {
      // Without its id, the entry would stand for the finished object.
      if (std::string id = xml::text(upload, "UploadId"); !id.empty()) add_entry(page, start, upload, std::move(id));
    }
    if (xml::text(document, "IsTruncated") != "true") return page;
    const std::string key = xml::text(document, "NextKeyMarker");
    if (key.empty()) return client_->nonsense(call, "the listing does not say where it goes on");
    if (key < start || key.starts_with(start)) {
      page.next = fmt::format("{}{}\n{}", among_uploads, key, xml::text(document, "NextUploadIdMarker"));
    }
    return page;
  }

  Result<Page> list_objects(S3Call& call, std::string_view cursor) {
    const std::string start = client_->prefix() + call.key;
    call.answer = "ListBucketResult";
    call.query = {{"list-type", "2"}, {"max-keys", page_size_}, {"prefix", start}};
    if (cursor != among_objects) call.query["continuation-token"] = cursor.substr(among_objects.size());
    const HttpResponse response = KLOG_TRY(client_->call(call));
    const std::string_view document = response.body.view();
    Page page;
    for (const std::string_view object : xml::elements(document, "Contents")) add_entry(page, start, object, {});
    if (xml::text(document, "IsTruncated") != "true") return page;
    const std::string token = xml::text(document, "NextContinuationToken");
    if (token.empty()) return client_->nonsense(call, "the listing does not say where it goes on");
    page.next = fmt::format("{}{}", among_objects, token);
    return page;
  }

  // What could not be a key of ours is somebody else's, such as the marker of a folder.
  void add_entry(Page& page, std::string_view start, std::string_view element, std::string upload) const {
    const std::string whole = xml::text(element, "Key");
    if (!whole.starts_with(start)) return;
    std::string key = whole.substr(client_->prefix().size());
    if (is_key(key)) page.entries.push_back({.key = std::move(key), .upload = std::move(upload)});
  }

  const std::unique_ptr<S3Client> client_;
  const std::string page_size_;
};

Status check_ca_file(const std::string& path) {
  if (path.empty()) return {};
  const auto file = PosixDisk{}.open(path, Disk::Open::read_only);
  if (file) return {};
  return fail(ErrorCode::invalid_config, file.error().cause,
              "set remote.storage.s3.ca.file to a file of PEM certificates");
}

}  // namespace

Result<std::shared_ptr<ObjectStore>> open_s3_store(const config::TieringConfig& config, std::size_t page_size) {
  Bucket bucket = KLOG_TRY(Bucket::resolve(config, posix::environment_variable));
  KLOG_TRY(check_ca_file(config.s3_ca_file));
  auto credentials = KLOG_TRY(CredentialSource::find(posix::environment_variable));
  const Result<Libcurl>& curl = Libcurl::load();
  if (!curl) return fail(curl.error());
  auto client = std::make_unique<S3Client>(*curl, std::move(bucket), std::move(credentials), config.s3_ca_file);
  return std::make_shared<S3Store>(std::move(client), page_size);
}

}  // namespace klog::tiered::stores
