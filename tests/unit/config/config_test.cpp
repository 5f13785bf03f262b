#include "config/broker_config.h"
#include "config/settings.h"
#include "support/test.h"

namespace klog::config {
namespace {

using Catch::Contains;

std::string refusal(const Properties& properties) {
  const auto config = BrokerConfig::parse(properties);
  REQUIRE(code_of(config) == ErrorCode::invalid_config);
  return config.error().message();
}

}  // namespace

TEST_CASE("a properties file reads the same however it was saved") {
  const Properties clean{{"a.b", "1"}, {"list", "x,y"}};
  const char* text = GENERATE("a.b=1\nlist=x,y\n",
                              "\xef\xbb\xbf"
                              "a.b=1\r\nlist=x,y",
                              "a.b=1\rlist=x,y\r", "# note\n\n  a.b = 1  \n! note\nlist:\tx,y\n",
                              "a.b 1\nlist=x,\\\n    y\n", "a.b=0\na.b=1\nlist=\\u0078,y\\");
  CHECK(must(parse_properties(text)) == clean);
}

TEST_CASE("a properties file that cannot be read says why") {
  CHECK_THAT(parse_properties("a=1\nb=C:\\users").error().message(), Contains("line 2"));
  CHECK_THAT(parse_properties(std::string_view{"\xff\xfe"
                                               "a\0=\0",
                                               6})
                 .error()
                 .message(),
             Contains("UTF-16"));
}

TEST_CASE("any value survives being written as a property") {
  const Properties odd{{"path", " C:\\a b\\ "}, {"k =:#", "two\nlines"}, {"empty", ""}, {"sign", "=1"}};
  CHECK(must(parse_properties(format_properties(odd))) == odd);
  const Properties odder{{"\xef\xbb\xbfmarked", std::string{'a', '\0', 'b'}}, {"\vtabs", "\va\v"}};
  CHECK(must(parse_properties(format_properties(odder))) == odder);
}

TEST_CASE("every default is a value that its setting allows, and says if it does nothing") {
  for (const Setting& setting : settings()) {
    CAPTURE(setting.name, setting.topic_name);
    CHECK(setting.parse(setting.name, setting.default_value));
    CHECK(setting.description.starts_with(no_effect_notice) != setting.has_effect());
  }
}

TEST_CASE("no settings at all give one node on loopback") {
  const BrokerConfig config = must(BrokerConfig::parse({}));
  REQUIRE(config.listeners.size() == 1);
  CHECK(config.listeners[0].bind == Address{"127.0.0.1", 9092});
  CHECK(config.voters.contains(config.node_id));
  CHECK(config.topic_defaults.max_message_bytes == 1048588);
  CHECK(config.warnings.empty());
}

TEST_CASE("a KRaft server.properties is understood, with a warning for what does nothing") {
  const BrokerConfig config = must(BrokerConfig::parse({
      {"process.roles", "Broker, Controller"},
      {"node.id", "2"},
      {"controller.quorum.voters", "1@a:9093, 2@b:9093"},
      {"listeners", "PLAINTEXT://:9092,CONTROLLER://:9093"},
      {"advertised.listeners", "PLAINTEXT://b:19092,CONTROLLER://b:9093"},
      {"log.roll.hours", "2"},
      {"num.io.threads", "8"},
      {"min.insync.replicas", "2"},
  }));
  CHECK(config.peer_listener == Address{"", 9093});
  CHECK(config.listeners.at(0).advertised == Address{"b", 19092});
  CHECK(config.topic_defaults.segment_time == 2h);
  CHECK(config.topic_defaults.min_insync_replicas == 2);
  REQUIRE(config.warnings.size() == 1);
  CHECK_THAT(config.warnings[0], Contains("num.io.threads"));
}

TEST_CASE("a wrong setting is refused with the way out") {
  CHECK_THAT(refusal({{"num.partitons", "3"}}), Contains("did you mean 'num.partitions'"));
  CHECK_THAT(refusal({{"segment.bytes", "3"}}), Contains("did you mean 'log.segment.bytes'"));
  CHECK_THAT(refusal({{"num.partitions", "0"}}), Contains("an integer from 1 to"));
  CHECK_THAT(refusal({{"listeners", "SSL://:9093"}}), Contains("ssl.keystore.location"));
  CHECK_THAT(refusal({{"listeners", "CLIENTS://:9092"}, {"listener.security.protocol.map", "CLIENT:SASL_PLAINTEXT"}}),
             Contains("lacks 'CLIENTS'"));
  CHECK_THAT(refusal({{"listeners", "SASL_PLAINTEXT://:9092"}, {"sasl.enabled.mechanisms", "GSSAPI"}}),
             Contains("GSSAPI"));
  CHECK(BrokerConfig::parse({{"sasl.enabled.mechanisms", "GSSAPI"}, {"super.users", "admin"}}).has_value());
  CHECK_THAT(refusal({{"listeners", "localhost:9092"}}), Contains("PLAINTEXT://"));
  CHECK_THAT(refusal({{"controller.quorum.voters", "2@a:1"}}), Contains("lacks it"));
  CHECK_THAT(refusal({{"controller.quorum.bootstrap.servers", "a:1,b:1"}}), Contains("controller.quorum.voters"));
  CHECK_THAT(refusal({{"log.dirs", "a,b"}}), Contains("exactly one"));
}

TEST_CASE("a topic overrides the broker's defaults") {
  const TopicConfig topic = must(TopicConfig{}.with(
      {{"message.timestamp.type", "logappendtime"}, {"cleanup.policy", "delete,compact"}, {"retention.ms", "5"}}));
  CHECK(topic.log_append_time);
  CHECK(topic.compacted);
  CHECK(topic.flush_time == forever);
  CHECK_THAT(TopicConfig{}.with({{"retention.mss", "1"}}).error().message(), Contains("'retention.ms'"));
  CHECK_THAT(TopicConfig{}.with({{"cleanup.policy", "x"}}).error().message(), Contains("compact and delete"));
}

}  // namespace klog::config
