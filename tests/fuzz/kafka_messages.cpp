// Kafka's requests and responses, of every API and version.
#include "fuzz/sample.h"
#include "fuzz/target.h"
#include "protocol/framing.h"
#include "protocol/messages/compact_partitions.h"
#include "protocol/messages/describe_activity.h"
#include "protocol/messages/describe_tiers.h"
#include "support/kafka_requests.h"

namespace klog::fuzz {
namespace {

using protocol::Version;

struct ApiCodec {
  protocol::Api api;
  // These decode a frame and encode it again.
  Result<Payload> (*recode_request)(const protocol::RequestHeader&, const Bytes&);
  Result<Payload> (*recode_response)(const Bytes&, Version);
  Payload (*sample_request)(Version);
  Payload (*sample_response)(Version);
};

template <class Request>
ApiCodec codec_of() {
  using Response = Request::Response;
  return {Request::api,
          [](const protocol::RequestHeader& header, const Bytes& frame) -> Result<Payload> {
            const Result<Request> request = protocol::decode_request<Request>(header, frame);
            if (!request) return fail(request.error());
            return protocol::encode_request(*request, header.version, header.correlation_id, header.client_id);
          },
          [](const Bytes& frame, Version version) -> Result<Payload> {
            const Result<Response> response = protocol::decode_response<Response>(frame, version);
            if (!response) return fail(response.error());
            if constexpr (std::is_same_v<Response, protocol::ApiVersionsResponse>) {
              if (response->error == ErrorCode::unsupported_version) version = 0;  // the layout of every refusal
            }
            return protocol::encode_response(*response, version, 1);
          },
          [](Version version) { return protocol::encode_request(sample<Request>(), version, 1, "client"); },
          [](Version version) { return protocol::encode_response(sample<Response>(), version, 1); }};
}

const std::map<std::int16_t, ApiCodec>& api_codecs() {
  static const auto by_key = [] {
    std::map<std::int16_t, ApiCodec> all;
    const auto add = [&]<class Request>(const Request&) { all.emplace(Request::api.key, codec_of<Request>()); };
    protocol::for_each_request(add);
    add(protocol::CompactPartitionsRequest{});
    add(protocol::DescribeTiersRequest{});
    add(protocol::DescribeActivityRequest{});
    return all;
  }();
  return by_key;
}

Result<Payload> recode_request(const Bytes& frame) {
  const auto header = KLOG_TRY(protocol::parse_request_header(frame));
  const auto codec = api_codecs().find(header.api_key);
  if (codec == api_codecs().end()) return fail(ErrorCode::invalid_request, "no such API");
  return codec->second.recode_request(header, frame);
}

void run_request(std::string_view input) { check_round_trip(input, recode_request, std::identity{}); }

Seeds request_seeds() {
  Seeds seeds;
  for (const auto& [key, codec] : api_codecs()) {
    for (Version version = codec.api.min_version; codec.api.has(version); ++version) {
      seeds.emplace_back(flat(codec.sample_request(version)).view());
    }
  }
  return seeds;
}

// A response does not say what it answers, so a byte for the API and one for the version come first.
void run_response(std::string_view input) {
  const ApiCodec& codec = std::next(api_codecs().begin(), take_byte(input) % std::ssize(api_codecs()))->second;
  const Version version = take_byte(input);
  if (!codec.api.has(version)) return;
  accepted(protocol::parse_correlation_id(Bytes::copy_of(input)));
  check_round_trip(input, [&](const Bytes& frame) { return codec.recode_response(frame, version); }, std::identity{});
}

Seeds response_seeds() {
  Seeds seeds;
  std::size_t number = 0;
  for (const auto& [key, codec] : api_codecs()) {
    for (Version version = codec.api.min_version; codec.api.has(version); ++version) {
      const std::string selector = byte_of(number) + byte_of(static_cast<std::size_t>(version));
      seeds.push_back(selector + std::string{flat(codec.sample_response(version)).view()});
    }
    ++number;
  }
  return seeds;
}

}  // namespace

const Target requests{"requests", run_request, request_seeds};
const Target responses{"responses", run_response, response_seeds};

}  // namespace klog::fuzz
