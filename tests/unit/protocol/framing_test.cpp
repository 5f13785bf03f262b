// The bytes here are written out from the protocol's definition, since a round trip cannot catch a wrong rule.
#include "protocol/framing.h"

#include "protocol/json.h"
#include "protocol/wire.h"
#include "support/kafka_requests.h"
#include "unit/protocol/frames.h"

namespace klog::protocol {
namespace {

template <class Request>
Result<Request> receive(const Bytes& frame) {
  const RequestHeader header = KLOG_TRY(parse_request_header(frame));
  return decode_request<Request>(header, frame);
}

ProduceRequest produce_of(Payload records) {
  return {.acks = -1,
          .timeout_ms = 1000,
          .topic_data = {{.name = "orders",
                          .topic_id = {1, 2},
                          .partition_data = {{.index = PartitionId{4}, .records = std::move(records)}}}}};
}

FetchResponse fetched(std::vector<FetchResponse::Partition> partitions) {
  return {.responses = {{.topic = "t", .partitions = std::move(partitions)}}};
}

TEST_CASE("a request has fixed lengths in old versions, and varints and tags in flexible ones") {
  const ProduceRequest request = produce_of(Payload{wire("'abc'")});
  CHECK(flat(encode_request(request, 3, 7, "me")) == wire("0000 0003 00000007 0002 'me'  ffff ffff 000003e8  00000001 "
                                                          "0006 'orders'  00000001 00000004 00000003 'abc'"));
  CHECK(flat(encode_request(request, 9, 7, "me")) ==
        wire("0000 0009 00000007 0002 'me' 00  00 ffff 000003e8  02 07 'orders'  02 00000004 04 'abc' 00  00  00"));
  CHECK(flat(encode_request(request, 13, 7, "me")) ==
        wire("0000 000d 00000007 0002 'me' 00  00 ffff 000003e8  02 0000000000000001 0000000000000002 "
             "02 00000004 04 'abc' 00  00  00"));
}

TEST_CASE("a request's header tells the API, the version and who asks") {
  const Bytes frame = wire("0003 0004 0000002a 0004 'kcat'  00000001 0001 't' 00");
  const RequestHeader header = must(parse_request_header(frame));
  CHECK(header.api_key == MetadataRequest::api.key);
  CHECK(header.correlation_id == 42);
  CHECK(header.client_id == "kcat");
  CHECK(to_json(must(decode_request<MetadataRequest>(header, frame)), header.version) ==
        R"({"topics":[{"name":"t"}],"allow_auto_topic_creation":false})");
}

TEST_CASE("a client id may be null or missing, but not cut off") {
  CHECK(receive<ApiVersionsRequest>(wire("0012 0000 00000001 ffff")));
  CHECK(receive<ApiVersionsRequest>(wire("0012 0000 00000001")));
  CHECK(code_of(parse_request_header(wire("0012 0000 00000001 0005 'ab'"))) == ErrorCode::invalid_request);
  CHECK(code_of(parse_request_header(wire("0012 00"))) == ErrorCode::invalid_request);
}

TEST_CASE("unknown tags in a header or a body, and bytes after the end, are skipped") {
  const auto request = receive<ApiVersionsRequest>(
      wire("0012 0003 00000001 ffff 01 05 02 abcd  04 'lib' 02 '1'  02 07 00 8001 01 ff  000000"));
  CHECK(must(request).client_software_name == "lib");
}

TEST_CASE("a flexible response has tags in its header, unless it answers ApiVersions") {
  CHECK(flat(encode_response(InitProducerIdResponse{.producer_id = ProducerId{5}}, 2, 9)) ==
        wire("00000009 00  00000000 0000 0000000000000005 0000 00"));
  const ApiVersionsResponse versions{.api_keys = {ApiVersionsResponse::ApiVersion::of(ProduceRequest::api)}};
  CHECK(flat(encode_response(versions, 3, 9)) == wire("00000009  0000  02 0000 0000 000d 00  00000000 00"));
}

TEST_CASE("an ApiVersions that is too new is refused in version 0, which a client reads whatever it sent") {
  CHECK(code_of(receive<ApiVersionsRequest>(wire("0012 0063 00000009 ffff 'anything'"))) ==
        ErrorCode::unsupported_version);
  const Bytes refusal = flat(encode_api_versions_refusal(9));
  CHECK(refusal == wire("00000009  0023  00000001 0012 0000 0005"));
  CHECK(must(parse_correlation_id(refusal)) == 9);
  CHECK(must(decode_response<ApiVersionsResponse>(refusal, 5)).api_keys.at(0).max_version == 5);
}

TEST_CASE("a leader hint goes in a tag, and only to versions that know it") {
  const ProduceResponse response{.responses = {{.name = "t",
                                                .partition_responses = {{.error = ErrorCode::not_leader_or_follower,
                                                                         .current_leader = {NodeId{2}, Epoch{3}}}}}}};
  const std::string start =
      "00000001 00  02 02 't'  02 00000000 0006 0000000000000000 ffffffffffffffff ffffffffffffffff 01 00";
  CHECK(flat(encode_response(response, 9, 1)) == wire(start + " 00  00  00000000 00"));
  CHECK(flat(encode_response(response, 10, 1)) == wire(start + " 01 00 09 00000002 00000003 00  00  00000000 00"));
}

TEST_CASE("records are written empty, never null, and null is read as empty") {
  const std::string start =
      "00000001 00000000  00000001 0001 't'  00000001 00000000 0000 0000000000000000 ffffffffffffffff ffffffff";
  CHECK(flat(encode_response(fetched({{}}), 4, 1)) == wire(start + " 00000000"));
  const auto response = must(decode_response<FetchResponse>(wire(start + " ffffffff"), 4));
  CHECK(response.responses.at(0).partitions.at(0).records.empty());
}

TEST_CASE("large record sets and file regions are shared, and tiny ones copied") {
  const Bytes batch{std::string(4096, 'b')};
  const Payload frame = encode_response(fetched({{.records = Payload{wire("'tiny'")}},
                                                 {.records = Payload{batch}},
                                                 {.records = Payload{FileRegion{.position = 100, .length = 20}}}}),
                                        12, 1);
  REQUIRE(frame.parts().size() == 5);
  CHECK(std::get<Bytes>(frame.parts()[1]).view().begin() == batch.view().begin());
  CHECK(std::get<FileRegion>(frame.parts()[3]).position == 100);

  const Bytes sent = flat(encode_request(produce_of(Payload{batch}), 7, 1, ""));
  const Bytes received = flat(must(receive<ProduceRequest>(sent)).topic_data.at(0).partition_data.at(0).records);
  CHECK(received == batch);
  CHECK(received.view().end() == sent.view().end());
}

TEST_CASE("null becomes empty for a version that has no null, and is refused from one") {
  CHECK(flat(encode_request(MetadataRequest{}, 0, 1, "")) == wire("0003 0000 00000001 0000  00000000"));
  CHECK(flat(encode_request(MetadataRequest{}, 1, 1, "")) == wire("0003 0001 00000001 0000  ffffffff"));
  CHECK(complaint(receive<MetadataRequest>(wire("0003 0001 00000001 0000  00000001 ffff"))) ==
        "field topics.name of Metadata request v1 is null");
}

TEST_CASE("a string too long for the wire is cut between characters") {
  const Version version = GENERATE(as<Version>{}, 0, 3);
  std::string message;
  while (message.size() < 70'000) message += "é";
  const CreatePartitionsResponse sent{.results = {{.error_message = message}, {.name = "next"}}};
  const auto got = must(decode_response<CreatePartitionsResponse>(flat(encode_response(sent, version, 1)), version));
  CHECK(got.results.at(0).error_message == message.substr(0, max_kafka_string - 1));
  CHECK(got.results.at(1).name == "next");
}

TEST_CASE("a bad request names its field") {
  const std::string start = "0000 0003 00000007 ffff  ffff ffff 000003e8 ";
  CHECK(complaint(receive<ProduceRequest>(wire(start + "00000001 0001 't' 00000001 00000000 00000009 'abc'"))) ==
        "field topic_data.partition_data.records of Produce request v3 has length 9 but 3 bytes remain");
  CHECK(complaint(receive<ProduceRequest>(wire(start + "7fffffff 00"))) ==
        "field topic_data of Produce request v3 has length 2147483647 but 1 bytes remain");
  CHECK(complaint(receive<ProduceRequest>(wire("0000 0002 00000007 ffff"))) ==
        "Produce request v2 is not supported: use versions 3 to 13");
}

TEST_CASE("a request may hold only so many elements, however small") {
  const auto keys = [](std::size_t count) {
    return flat(encode_request(FindCoordinatorRequest{.coordinator_keys = std::vector<std::string>(count)}, 4, 1, ""));
  };
  CHECK(receive<FindCoordinatorRequest>(keys(max_request_elements)));
  CHECK_THAT(complaint(receive<FindCoordinatorRequest>(keys(max_request_elements + 1))),
             Catch::Contains("limit of 500000"));
}

}  // namespace
}  // namespace klog::protocol
