#include "protocol/framing.h"

#include "base/endian.h"
#include "protocol/instantiate.h"
#include "protocol/messages/api_versions.h"

namespace klog::protocol {
namespace {

// A request's client id keeps its 16-bit length in flexible versions, so that any broker can read any header.
constexpr Dialect header_dialect{.version = 0, .flexible = false, .max_string = max_kafka_string};

// A client reads the answer to ApiVersions before it knows what the broker speaks, so that header never changes.
bool has_tags_in_response_header(const Api& api, Version version) {
  return version >= api.flexible_since && api.key != ApiVersionsRequest::api.key;
}

bool is_api_versions_refusal(const Api& api, const Bytes& frame) {
  return api.key == ApiVersionsRequest::api.key && frame.size() >= 6 &&
         load_big<ErrorCode>(frame.data() + 4) == ErrorCode::unsupported_version;
}

}  // namespace

Result<RequestHeader> parse_request_header(const Bytes& frame) {
  Reader in{frame, header_dialect, 0};
  RequestHeader header{.api_key = in.int16(), .version = in.int16(), .correlation_id = in.int32()};
  if (in.remaining() > 0) header.client_id = in.string().value_or("");
  if (in.failed()) return fail(in.error(ErrorCode::invalid_request, "a request's header"));
  header.size = frame.size() - in.remaining();
  return header;
}

Payload encode_api_versions_refusal(std::int32_t correlation_id) {
  const ApiVersionsResponse response{.error = ErrorCode::unsupported_version,
                                     .api_keys = {ApiVersionsResponse::ApiVersion::of(ApiVersionsRequest::api)}};
  return encode_response(response, 0, correlation_id);
}

Result<std::int32_t> parse_correlation_id(const Bytes& frame) {
  if (frame.size() < 4) return fail(ErrorCode::corrupt_message, "a response's header is cut off");
  return load_big<std::int32_t>(frame.data());
}

namespace detail {

Writer begin_request(const Api& api, Version version, std::int32_t correlation_id, std::string_view client_id) {
  KLOG_ASSERT(api.has(version), api.name, version);
  client_id = client_id.substr(0, max_kafka_string);
  Writer out{Dialect::of(api, version)};
  out.int16(api.key);
  out.int16(version);
  out.int32(correlation_id);
  out.int16(static_cast<std::int16_t>(client_id.size()));
  out.append(client_id);
  if (out.dialect().flexible) out.uvarint(0);
  return out;
}

Writer begin_response(const Api& api, Version version, std::int32_t correlation_id) {
  KLOG_ASSERT(api.has(version), api.name, version);
  Writer out{Dialect::of(api, version)};
  out.int32(correlation_id);
  if (has_tags_in_response_header(api, version)) out.uvarint(0);
  return out;
}

Reader open_request(const Api& api, const RequestHeader& header, const Bytes& frame) {
  Reader in{frame, Dialect::of(api, header.version), max_request_elements};
  if (!api.has(header.version)) {
    in.reject(fmt::format("is not supported: use versions {} to {}", api.min_version, api.max_version),
              ErrorCode::unsupported_version);
  }
  in.take(header.size);
  in.skip_tags();
  return in;
}

Reader open_response(const Api& api, Version version, const Bytes& frame) {
  if (is_api_versions_refusal(api, frame)) version = 0;
  Reader in{frame, Dialect::of(api, version), max_message_elements};
  in.int32();
  if (has_tags_in_response_header(api, version)) in.skip_tags();
  return in;
}

Error bad_request(const Api& api, const Reader& in) {
  return in.error(ErrorCode::invalid_request, fmt::format("{} request v{}", api.name, in.dialect().version));
}

Error bad_response(const Api& api, const Reader& in) {
  return in.error(ErrorCode::corrupt_message, fmt::format("{} response v{}", api.name, in.dialect().version));
}

}  // namespace detail
}  // namespace klog::protocol
