#include "tools/record_command.h"

#include <algorithm>
#include <array>
#include <vector>

#include <unistd.h>

#include "base/base64.h"
#include "tools/child_process.h"

namespace klog::tools {
namespace {

constexpr std::array<std::string_view, 6> record_variables{
    "KLOG_TOPIC=", "KLOG_PARTITION=", "KLOG_OFFSET=", "KLOG_TIMESTAMP=", "KLOG_KEY=", "KLOG_KEY_BASE64="};

std::vector<std::string> environment_for(const TopicPartition& partition, const record::Record& record) {
  std::vector<std::string> variables{
      "KLOG_TOPIC=" + partition.topic, fmt::format("KLOG_PARTITION={}", partition.partition),
      fmt::format("KLOG_OFFSET={}", record.offset), fmt::format("KLOG_TIMESTAMP={}", record.timestamp)};
  if (record.key) {  // A variable cannot hold a zero byte.
    variables.push_back(record.key->contains('\0') ? "KLOG_KEY_BASE64=" + encode_base64(*record.key)
                                                   : fmt::format("KLOG_KEY={}", *record.key));
  }
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string_view variable = *entry;
    const auto names_it = [&](std::string_view name) { return variable.starts_with(name); };
    if (std::ranges::none_of(record_variables, names_it)) variables.emplace_back(variable);
  }
  return variables;
}

}  // namespace

Status run_for_record(const std::string& command, const TopicPartition& partition, const record::Record& record) {
  const Result<std::string> ran =
      run_child({{"/bin/sh", "-c", command, "sh"}, environment_for(partition, record), record.value.value_or("")});
  if (ran) return {};
  return fail(ran.error().code,
              fmt::format("the command {} for offset {} of {}", ran.error().cause, record.offset, partition),
              fmt::format("see the record with `klog consume {} -p {} -o {} -n 1 --json`", partition.topic,
                          partition.partition, record.offset));
}

}  // namespace klog::tools
