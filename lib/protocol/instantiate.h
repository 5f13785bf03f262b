// The bodies of framing.h's templates, for protocol/messages/*.cpp alone.
#pragma once

#include "protocol/codec.h"
#include "protocol/find_error.h"
#include "protocol/framing.h"

namespace klog::protocol {
namespace detail {

// These give a Writer or Reader that is past the header.
Writer begin_request(const Api& api, Version version, std::int32_t correlation_id, std::string_view client_id);
Writer begin_response(const Api& api, Version version, std::int32_t correlation_id);
Reader open_request(const Api& api, const RequestHeader& header, const Bytes& frame);
Reader open_response(const Api& api, Version version, const Bytes& frame);

Error bad_request(const Api& api, const Reader& in);
Error bad_response(const Api& api, const Reader& in);

}  // namespace detail

template <class Request>
Result<Request> decode_request(const RequestHeader& header, const Bytes& frame) {
  Reader in = detail::open_request(Request::api, header, frame);
  Request request;
  decode(in, request);
  if (in.failed()) return fail(detail::bad_request(Request::api, in));
  return request;
}

template <class Response>
Payload encode_response(const Response& response, Version version, std::int32_t correlation_id) {
  Writer out = detail::begin_response(Response::api, version, correlation_id);
  encode(out, response);
  return std::move(out).finish();
}

template <class Response>
std::optional<ErrorSite> first_error(const Response& response) {
  ErrorSite site;
  return detail::find_error(response, site) ? std::optional{site} : std::nullopt;
}

template <class Request>
Payload encode_request(const Request& request, Version version, std::int32_t correlation_id,
                       std::string_view client_id) {
  Writer out = detail::begin_request(Request::api, version, correlation_id, client_id);
  encode(out, request);
  return std::move(out).finish();
}

template <class Response>
Result<Response> decode_response(const Bytes& frame, Version version) {
  Reader in = detail::open_response(Response::api, version, frame);
  Response response;
  decode(in, response);
  if (in.failed()) return fail(detail::bad_response(Response::api, in));
  return response;
}

}  // namespace klog::protocol

#define KLOG_INSTANTIATE_API(Request)                                                       \
  template Result<Request> decode_request(const RequestHeader&, const Bytes&);              \
  template Payload encode_response(const Request::Response&, Version, std::int32_t);        \
  template std::optional<ErrorSite> first_error(const Request::Response&);                  \
  template Payload encode_request(const Request&, Version, std::int32_t, std::string_view); \
  template Result<Request::Response> decode_response(const Bytes&, Version)
