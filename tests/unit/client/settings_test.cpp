#include "client/settings.h"

#include "support/test.h"

namespace klog::client {
namespace {

using Catch::Contains;
using Pairs = std::vector<std::pair<std::string, std::string>>;

Error refusal_of(const Pairs& pairs) {
  const auto outcome = Settings{}.apply(pairs);
  REQUIRE(!outcome);
  return outcome.error();
}

TEST_CASE("settings are taken in the Java client's spelling and in librdkafka's") {
  const Pairs pairs = GENERATE(Pairs{{"bootstrap.servers", "a:1, b"},
                                     {"acks", "1"},
                                     {"compression.type", "zstd"},
                                     {"linger.ms", "20"},
                                     {"buffer.memory", "2048"},
                                     {"auto.offset.reset", "none"},
                                     {"partitioner.class", "org.apache.kafka.clients.producer.RoundRobinPartitioner"}},
                               Pairs{{"metadata.broker.list", "PLAINTEXT://a:1,b:9092"},
                                     {"request.required.acks", "1"},
                                     {"compression.codec", "zstd"},
                                     {"queue.buffering.max.ms", "20"},
                                     {"queue.buffering.max.kbytes", "2"},
                                     {"auto.offset.reset", "error"},
                                     {"partitioner", "random"}});
  Settings settings;
  CHECK(must(settings.apply(pairs)).empty());
  CHECK(settings.bootstrap == std::vector<Address>{{"a", 1}, {"b", 9092}});
  CHECK(settings.acks == Acks::leader);
  CHECK(settings.codec == record::Codec::zstd);
  CHECK(settings.linger == 20ms);
  CHECK(settings.buffer_memory == 2048);
  CHECK(settings.offset_reset == OffsetReset::fail);
  CHECK(settings.partitioning == Partitioning::round_robin);
}

TEST_CASE("a key that cannot be honoured is named in a warning, with the nearest that can") {
  const auto warnings = must(Settings{}.apply(Pairs{{"lingr.ms", "1"}, {"metric.reporters", ""}}));
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings[0], Contains("'lingr.ms'") && Contains("'linger.ms'"));
  CHECK_THAT(warnings[1], Contains("'metric.reporters'"));
}

TEST_CASE("security that cannot be given is an error that shows no secret") {
  const auto unloadable = [](const Pairs& pairs) {
    Settings settings;
    must(settings.apply(pairs));
    return settings.security.load().error().message();
  };
  CHECK_THAT(unloadable({{"security.protocol", "SASL_SSL"}}), Contains("sasl.mechanism"));
  CHECK_THAT(unloadable({{"sasl.password", "hunter2"}}), Contains("security.protocol") && !Contains("hunter2"));
  CHECK_THAT(unloadable({{"bootstrap.servers", "SSL://a:9093"}}), Contains("security.protocol"));
  CHECK_THAT(refusal_of({{"sasl.jaas.config", "hunter2"}}).message(), !Contains("hunter2"));
  CHECK_THAT(refusal_of({{"sasl.mechanism", "GSSAPI"}}).message(), Contains("SCRAM-SHA-512"));
  CHECK(must(Settings{}.apply(Pairs{{"security.protocol", "plaintext"}})).empty());
}

TEST_CASE("a bad value is refused with what is allowed") {
  CHECK_THAT(refusal_of({{"acks", "2"}}).message(), Contains("acks") && Contains("'2'") && Contains("all"));
  CHECK_THAT(refusal_of({{"linger.ms", "-1"}}).message(), Contains("from 0"));
  CHECK_THAT(refusal_of({{"max.in.flight", "0"}}).message(), Contains("from 1"));
}

TEST_CASE("idempotence gives way to weaker acks, unless it was asked for") {
  Settings settings{.bootstrap = {{"a", 1}}};
  CHECK(settings.idempotent());
  settings.acks = Acks::leader;
  CHECK(!settings.idempotent());
  must(settings.check());
  settings.idempotence = true;
  CHECK(code_of(settings.check()) == ErrorCode::invalid_config);
}

TEST_CASE("murmur2 gives what the Java client gives") {
  const auto java = [](std::string_view key) { return static_cast<std::int32_t>(murmur2(key)); };
  CHECK(java("") == 275646681);
  CHECK(java("a") == -1563381124);
  CHECK(java("ab") == 316155434);
  CHECK(java("abc") == 479470107);
  CHECK(java("abcd") == -1323649548);
  CHECK(java("order-1") == 1221710326);
  CHECK(java("customer-1234567") == 1476870023);
  CHECK(java("grüßé") == 406563560);
}

TEST_CASE("a key is bound to a partition as other clients bind it") {
  const std::size_t many = 1'000'000;
  CHECK(partition_of(Partitioning::murmur2, "order-1", many) == PartitionId{710326});
  CHECK(partition_of(Partitioning::crc32, "123456789", many) == PartitionId{0xcbf43926 % many});
  CHECK(partition_of(Partitioning::murmur2, "", many).has_value());
  CHECK(!partition_of(Partitioning::crc32, "", many));
  CHECK(!partition_of(Partitioning::murmur2, std::nullopt, many));
  CHECK(!partition_of(Partitioning::round_robin, "key", many));
}

}  // namespace
}  // namespace klog::client
