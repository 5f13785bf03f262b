// Kafka's requests and responses with their headers. A frame here lacks its length, which the Connection adds.
//
// The templates are compiled once, in protocol/messages/*.cpp. Decoded record sets share the frame, and an encoded
// frame shares the record sets. Bytes after the end of a message are ignored, as Kafka does and librdkafka needs.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/result.h"
#include "protocol/fields.h"
#include "runtime/payload.h"

namespace klog::protocol {

// The start of a request, which is the same for every API and version.
struct RequestHeader {
  std::int16_t api_key = 0;
  Version version = 0;
  std::int32_t correlation_id = 0;
  std::string_view client_id;  // Points into the frame. Empty if the client gave none.
  std::size_t size = 0;        // Where the rest of the frame starts.
};

// An error in a response, and what the response says around it. The views point into the response.
struct ErrorSite {
  ErrorCode error{};
  std::string_view words, topic, group;
  TopicId topic_id;
  std::optional<PartitionId> partition;
};

// A broker's side. Decoding fails with `invalid_request`, or `unsupported_version` for a version outside Request::api.
Result<RequestHeader> parse_request_header(const Bytes& frame);
template <class Request>
Result<Request> decode_request(const RequestHeader& header, const Bytes& frame);
template <class Response>
Payload encode_response(const Response& response, Version version, std::int32_t correlation_id);
// Its first, other than those that are a step of the protocol, such as MEMBER_ID_REQUIRED.
template <class Response>
std::optional<ErrorSite> first_error(const Response& response);
// The answer to an ApiVersions request that is too new to decode: the versions to try, in the form of version 0.
Payload encode_api_versions_refusal(std::int32_t correlation_id);

// A client's side. Decoding fails with `corrupt_message`, and understands the refusal above whatever `version` is.
template <class Request>
Payload encode_request(const Request& request, Version version, std::int32_t correlation_id,
                       std::string_view client_id);
Result<std::int32_t> parse_correlation_id(const Bytes& frame);
template <class Response>
Result<Response> decode_response(const Bytes& frame, Version version);

}  // namespace klog::protocol
