// The text of a .properties file, and the settings in it.
#include "config/properties.h"

#include "config/broker_config.h"
#include "config/settings.h"
#include "config/spelling.h"
#include "fuzz/target.h"

namespace klog::fuzz {
namespace {

// To refuse a name is to look for the nearest of hundreds, which would take all the fuzzer's time.
config::Properties only_known(config::Properties given, std::string_view config::Setting::* name) {
  std::erase_if(given, [&](const auto& entry) {
    return entry.first.empty() || std::ranges::count(config::settings(), entry.first, name) == 0;
  });
  return given;
}

void run_properties(std::string_view input) {
  const Result<config::Properties> parsed = config::parse_properties(input);
  if (!accepted(parsed)) return;
  KLOG_ASSERT(must(config::parse_properties(config::format_properties(*parsed))) == *parsed);
  accepted(config::BrokerConfig::parse(only_known(*parsed, &config::Setting::name)));
  static const config::TopicConfig defaults;
  accepted(defaults.with(only_known(*parsed, &config::Setting::topic_name)));
  for (const auto& [name, value] : *parsed) accepted(config::without_unit(name, value));
  accepted(config::expand_variables(input, [](const char* name) { return *name == 'A' ? "value" : nullptr; }));
}

Seeds property_seeds() {
  Seeds seeds{
      "\xef\xbb\xbf# note\r\n! note\nkey\\ one : a\\\n   b\\u00e9\\ud83d\\ude00\\t\nbare\n",
      "node.id=1\nprocess.roles=broker,controller\nlisteners=PLAINTEXT://[::1]:9092,CONTROLLER://:9093\n"
      "advertised.listeners=PLAINTEXT://one:9092\ncontroller.listener.names=CONTROLLER\n"
      "controller.quorum.voters=1@one:9093,2@two:9093\nlistener.security.protocol.map=CONTROLLER:PLAINTEXT\n",
      "segment.bytes=1.5MiB\nretention.ms=7d\nlog.dirs=${env:A}/data\n",
      "cleanup.policy=compact,delete\nretention.ms=1000\nmin.cleanable.dirty.ratio=0.5\ncompression.type=zstd\n"};
  for (const config::Setting& setting : config::settings()) {
    for (const std::string_view name : {setting.name, setting.topic_name}) {
      if (!name.empty()) seeds.push_back(fmt::format("{}={}", name, setting.default_value));
    }
  }
  return seeds;
}

}  // namespace

const Target properties{"properties", run_properties, property_seeds};

}  // namespace klog::fuzz
