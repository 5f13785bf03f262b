#include "tiered/stores/http.h"

#include <algorithm>
#include <thread>

#include <fmt/ranges.h>

#include "base/crypto.h"
#include "base/strings.h"
#include "tiered/stores/stores.h"

namespace klog::tiered::stores {
namespace {

constexpr auto cancel_check_interval = 50ms;
constexpr auto connect_timeout = 10s;
constexpr auto transfer_timeout = 15min;  // S3 may send blanks for minutes while it joins parts.
constexpr long transfer_buffer = 512 << 10;
constexpr std::size_t max_header_bytes = 64 << 10;
constexpr std::size_t max_error_body = 64 << 10;

// The server checks the body against it. libcurl 7.88 does not add this header, but signs with it if it is there.
std::string payload_hash_header(std::string_view body) {
  const std::string hash = digest(Hash::sha256, body);
  return fmt::format("x-amz-content-sha256: {:02x}", fmt::join(std::as_bytes(std::span{hash}), ""));
}

}  // namespace

// The multi handle holds the socket between transfers, and lets us choose how long to wait: curl_easy_perform would
// look at a cancellation only once a second.
struct Http::Connection {
  explicit Connection(const Libcurl& curl)
      : multi{curl.multi_init(), curl.multi_cleanup}, easy{curl.easy_init(), curl.easy_cleanup} {
    KLOG_ASSERT(multi && easy);
  }

  std::unique_ptr<CURLM, decltype(Libcurl::multi_cleanup)> multi;
  std::unique_ptr<CURL, decltype(Libcurl::easy_cleanup)> easy;
};

class Http::Transfer {
 public:
  Transfer(const Http& http, const Connection& connection, const HttpRequest& request)
      : http_{http},
        curl_{http.curl_},
        multi_{connection.multi.get()},
        easy_{connection.easy.get()},
        request_{request} {}
  Transfer(const Transfer&) = delete;
  ~Transfer() {
    curl_.multi_remove_handle(multi_, easy_);
    curl_.easy_reset(easy_);
  }

  HttpResponse run(const Credentials& credentials) {
    set_transport();
    set_request(credentials);
    if (response_.outcome == CURLE_OK) response_.outcome = drive();
    if (response_.oversized) response_.outcome = CURLE_OK;
    if (response_.trouble.empty()) response_.trouble = *error_ ? error_ : curl_.easy_strerror(response_.outcome);
    response_.status = info<long>(CURLINFO_RESPONSE_CODE);
    response_.body = response_.body.slice(0, received_);
    return std::move(response_);
  }

 private:
  // No request goes out without an option that it should have had.
  void set(CURLoption option, auto value) {
    if (response_.outcome == CURLE_OK) response_.outcome = curl_.easy_setopt(easy_, option, value);
  }

  template <class T>
  T info(CURLINFO what) const {
    T value{};
    curl_.easy_getinfo(easy_, what, &value);
    return value;
  }

  // By default libcurl verifies certificates and host names, follows no redirect and ignores .netrc.
  void set_transport() {
    set(CURLOPT_ERRORBUFFER, error_);
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // Else ending a transfer waits for its name lookup.
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(to_millis(connect_timeout)));
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(to_millis(transfer_timeout)));
    set(CURLOPT_BUFFERSIZE, transfer_buffer);
    set(CURLOPT_UPLOAD_BUFFERSIZE, transfer_buffer);
    set(CURLOPT_HEADERFUNCTION, &deliver<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &deliver<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
    if (http_.ca_file_.empty()) return;
    set(CURLOPT_CAINFO, http_.ca_file_.c_str());
    curl_.easy_setopt(easy_, CURLOPT_CAPATH, nullptr);  // Some TLS libraries have no directory to turn off.
  }

  void set_request(const Credentials& credentials) {
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_AWS_SIGV4, http_.signing_.c_str());
    set(CURLOPT_USERNAME, credentials.key_id.c_str());
    set(CURLOPT_PASSWORD, credentials.secret.c_str());
    lines_ = request_.headers;
    lines_.push_back(payload_hash_header(request_.body));
    if (!credentials.token.empty()) lines_.push_back("x-amz-security-token: " + credentials.token);
    if (request_.method == "PUT" || request_.method == "POST") {
      lines_.emplace_back("content-type: application/octet-stream");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    }
    list_.resize(lines_.size());
    for (std::size_t i = 0; i < list_.size(); ++i) {
      list_[i] = {.data = lines_[i].data(), .next = i + 1 < list_.size() ? &list_[i + 1] : nullptr};
    }
    set(CURLOPT_HTTPHEADER, list_.data());
  }

  CURLcode drive() {
    if (curl_.multi_add_handle(multi_, easy_) != CURLM_OK) return CURLE_FAILED_INIT;
    curl_off_t mark = 0;
    Instant marked = std::chrono::steady_clock::now();
    while (!http_.cancelled()) {
      int count = 0;
      if (curl_.multi_perform(multi_, &count) != CURLM_OK) return CURLE_FAILED_INIT;
      if (const CURLMsg* done = curl_.multi_info_read(multi_, &count)) return done->data.result;
      const Instant now = std::chrono::steady_clock::now();
      const curl_off_t moved = info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T);
      if (std::abs(moved - mark) >= request_.stall.bytes) {  // It falls if libcurl starts over on a new socket.
        mark = moved;
        marked = now;
      } else if (now - marked > request_.stall.time) {
        response_.trouble = fmt::format("the transfer stalled for {} s", request_.stall.time / 1s);
        return CURLE_OPERATION_TIMEDOUT;
      }
      const int wait = static_cast<int>(to_millis(cancel_check_interval));
      if (curl_.multi_poll(multi_, nullptr, 0, wait, nullptr) != CURLM_OK) return CURLE_FAILED_INIT;
    }
    response_.trouble = cancelled_cause;
    return CURLE_ABORTED_BY_CALLBACK;
  }

  template <bool (Transfer::*take)(std::string_view)>
  static std::size_t deliver(char* bytes, std::size_t /*always_one*/, std::size_t size, void* self) {
    return (static_cast<Transfer*>(self)->*take)({bytes, size}) ? size : CURL_WRITEFUNC_ERROR;
  }

  bool take_header(std::string_view line) {
    header_bytes_ += line.size();
    if (header_bytes_ > max_header_bytes) {
      response_.trouble = "the answer's headers are too long";
      return false;
    }
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      response_.headers[to_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    return true;
  }

  bool take_body(std::string_view bytes) {
    if (bytes.size() > response_.body.size() - received_ && !make_room(received_ + bytes.size())) return false;
    received_ += bytes.copy(response_.body.mutable_data() + received_, bytes.size());
    return true;
  }

  // An object comes with its length, so it is allocated once and never moved.
  bool make_room(std::size_t needed) {
    response_.status = info<long>(CURLINFO_RESPONSE_CODE);
    const std::size_t limit = response_.is_success() ? request_.max_response : max_error_body;
    const auto announced = info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    const std::size_t size =
        std::max(needed, announced < 0 ? std::min(2 * needed, limit) : static_cast<std::size_t>(announced));
    response_.oversized = size > limit;
    if (response_.oversized) return false;
    Bytes larger = Bytes::allocate(size);
    response_.body.view().copy(larger.mutable_data(), received_);
    response_.body = std::move(larger);
    return true;
  }

  const Http& http_;
  const Libcurl& curl_;
  CURLM* multi_;
  CURL* easy_;
  const HttpRequest& request_;
  std::vector<std::string> lines_;
  std::vector<curl_slist> list_;
  char error_[CURL_ERROR_SIZE]{};
  HttpResponse response_;
  std::size_t header_bytes_ = 0, received_ = 0;
};

Http::Http(const Libcurl& curl, const std::string& region, std::string ca_file)
    : curl_{curl}, signing_{fmt::format("aws:amz:{}:s3", region)}, ca_file_{std::move(ca_file)} {}

Http::~Http() = default;

HttpResponse Http::send(const HttpRequest& request, const Credentials& credentials) {
  auto connection = take_connection();
  HttpResponse response = Transfer{*this, *connection, request}.run(credentials);
  const std::lock_guard lock{mutex_};
  idle_.push_back(std::move(connection));
  return response;
}

void Http::pause(Duration duration) const {
  for (; duration > 0s && !cancelled_; duration -= cancel_check_interval) {
    std::this_thread::sleep_for(std::min<Duration>(duration, cancel_check_interval));
  }
}

// The one used last is the least likely to have been closed by the server.
std::unique_ptr<Http::Connection> Http::take_connection() {
  const std::lock_guard lock{mutex_};
  if (idle_.empty()) return std::make_unique<Connection>(curl_);
  auto connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

}  // namespace klog::tiered::stores
