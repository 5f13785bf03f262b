// What holds for every message at every version, tried on random content.
#include <functional>

#include "base/random.h"
#include "protocol/framing.h"
#include "protocol/shapes.h"
#include "support/kafka_requests.h"
#include "unit/protocol/frames.h"

namespace klog::protocol {
namespace {

template <class T>
void randomise(T& value, Random& random) {
  if constexpr (std::same_as<T, bool>) {
    value = random.one_in(2);
  } else if constexpr (Number<T>) {
    value = static_cast<T>(random.next());
  } else if constexpr (std::same_as<T, Uuid>) {
    value = Uuid::random(random);
  } else if constexpr (std::same_as<T, std::string>) {
    value.assign(random.below(random.one_in(20) ? 200 : 8), 's');
  } else if constexpr (std::same_as<T, Payload> || std::same_as<T, Bytes>) {
    value = T{Bytes{std::string(random.below(random.one_in(10) ? 1000 : 8), 'r')}};
  } else if constexpr (Optional<T>) {
    if (!random.one_in(3)) randomise(*(value = typename T::value_type{}), random);
  } else if constexpr (Array<T>) {
    for (std::size_t left = random.below(3); left > 0; --left) randomise(value.emplace_back(), random);
  } else {
    auto fill = [&](const char*, auto& member, auto...) { randomise(member, random); };
    T::fields(value, fill);
  }
}

struct Sample {
  std::string name;
  Bytes frame;
  std::function<Result<Bytes>(const Bytes&)> recode;  // Decodes a frame of this kind, and encodes it again.
};

template <class Request>
Sample request_sample(Version version, Random& random) {
  Request request;
  randomise(request, random);
  return {fmt::format("{} request v{}", Request::api.name, version), flat(encode_request(request, version, 1, "id")),
          [](const Bytes& frame) -> Result<Bytes> {
            const RequestHeader header = KLOG_TRY(parse_request_header(frame));
            const Request decoded = KLOG_TRY(decode_request<Request>(header, frame));
            return flat(encode_request(decoded, header.version, 1, "id"));
          }};
}

template <class Response>
Sample response_sample(Version version, Random& random) {
  Response response;
  randomise(response, random);
  return {fmt::format("{} response v{}", Response::api.name, version), flat(encode_response(response, version, 1)),
          [version](const Bytes& frame) -> Result<Bytes> {
            const Response decoded = KLOG_TRY(decode_response<Response>(frame, version));
            return flat(encode_response(decoded, version, 1));
          }};
}

std::vector<Sample> samples(std::uint64_t seed) {
  Random random{seed};
  std::vector<Sample> all;
  for_each_request([&]<class Request>(const Request&) {
    for (Version version = Request::api.min_version; Request::api.has(version); ++version) {
      all.push_back(request_sample<Request>(version, random));
      all.push_back(response_sample<typename Request::Response>(version, random));
    }
  });
  return all;
}

TEST_CASE("every message decodes to what encodes to the same bytes") {
  for (const Sample& sample : samples(GENERATE(range(1U, 11U)))) {
    INFO(sample.name);
    REQUIRE(must(sample.recode(sample.frame)) == sample.frame);
  }
}

TEST_CASE("every message that is cut off is refused") {
  constexpr std::size_t header_without_client_id = 8;
  for (const Sample& sample : samples(1)) {
    for (std::size_t size = 0; size < sample.frame.size(); ++size) {
      const bool needs_no_body =
          sample.name.starts_with("ApiVersions request") || sample.name.starts_with("ListGroups request");
      const bool whole = size == header_without_client_id && needs_no_body;
      if (!whole && sample.recode(sample.frame.slice(0, size))) FAIL(sample.name << " passed at " << size << " bytes");
    }
  }
}

TEST_CASE("every damaged message is refused in words, or decodes to a sound one") {
  Random random{2};
  int refused = 0;
  for (const Sample& sample : samples(2)) {
    INFO(sample.name);
    for (int round = 0; round < 50; ++round) {
      Bytes damaged = Bytes::copy_of(sample.frame.view());
      damaged.mutable_data()[random.below(damaged.size())] = static_cast<char>(random.next());
      const Result<Bytes> recoded = sample.recode(damaged);
      refused += recoded ? 0 : 1;
      REQUIRE((recoded ? sample.recode(*recoded).has_value() : !recoded.error().cause.empty()));
    }
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace klog::protocol
