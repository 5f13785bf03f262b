#include "api/bridge.h"

#include <cstdio>

namespace klog::v1 {
namespace {

void warn_on_stderr(std::string_view message) {
  std::fputs(fmt::format("klog: warning: {}\n", message).c_str(), stderr);
}

}  // namespace

const char* version() noexcept { return KLOG_VERSION; }

Error to_public(const klog::Error& error) { return {name_of(error.code), error.message()}; }

TopicPartition to_public(const klog::TopicPartition& partition) { return {partition.topic, raw(partition.partition)}; }

Offsets to_public(const client::GroupPositions& positions) {
  Offsets offsets;
  for (const auto& [partition, offset] : positions) offsets.emplace(to_public(partition), raw(offset));
  return offsets;
}

std::vector<ReceivedRecord> to_public(const client::Fetched& fetched) {
  std::vector<ReceivedRecord> records;
  records.reserve(fetched.records.size());
  for (const record::Record& record : fetched.records) {
    records.push_back({.topic = fetched.partition.topic,
                       .partition = raw(fetched.partition.partition),
                       .offset = raw(record.offset),
                       .timestamp = raw(record.timestamp),
                       .key = Field{record.key},
                       .value = Field{record.value}});
    for (const auto& [key, value] : record.headers) records.back().headers.push_back({std::string{key}, Field{value}});
  }
  return records;
}

klog::TopicPartition to_inner(const TopicPartition& partition) {
  if (partition.partition < 0)
    throw_misuse(fmt::format("{} is not a partition", partition.partition), "they count from 0");
  return {partition.topic, PartitionId{partition.partition}};
}

client::GroupPositions to_inner(const Offsets& offsets) {
  client::GroupPositions positions;
  for (const auto& [partition, offset] : offsets) {
    if (offset < 0) throw_misuse(fmt::format("{} is not an offset", offset), "they count from 0");
    positions.emplace(to_inner(partition), Offset{offset});
  }
  return positions;
}

client::Settings inner_settings(std::string_view brokers, const Settings& settings, OnWarning on_warning) {
  client::Settings inner;
  inner.on_warning = on_warning ? std::move(on_warning) : warn_on_stderr;
  const std::vector<std::pair<std::string, std::string>> pairs{settings.begin(), settings.end()};
  for (const std::string& warning : or_throw(inner.apply(pairs))) inner.on_warning(warning);
  if (!brokers.empty()) or_throw(inner.set_bootstrap(brokers));
  or_throw(inner.check());
  or_throw(inner.security.load());
  return inner;
}

void throw_misuse(std::string cause, std::string fix) {
  throw to_public(klog::Error{ErrorCode::invalid_usage, std::move(cause), std::move(fix)});
}

}  // namespace klog::v1
