// What the producer, the consumers and the admin client of libklog share. It needs C++17.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#define KLOG_EXPORT __attribute__((visibility("default")))

// Nothing in v1 changes its meaning or its layout. It only gains functions, types and settings.
namespace klog::v1 {

// Of the library that is running, such as "0.1.0".
KLOG_EXPORT const char* version() noexcept;

// What every failure throws. what() names the cause and, if there is one, the way out.
class KLOG_EXPORT Error : public std::runtime_error {
 public:
  Error(std::string code, const std::string& message) : std::runtime_error{message}, code_{std::move(code)} {}

  // Kafka's name for it, such as "TOPIC_ALREADY_EXISTS", or one of klog's, such as "CLUSTER_UNREACHABLE".
  const std::string& code() const noexcept { return code_; }

 private:
  std::string code_;
};

// A client's settings, as the Java client or librdkafka spells them, or a topic's.
using Settings = std::map<std::string, std::string>;

// Hears of what is no failure, such as an unknown setting. It may run on the client's own thread, so it must neither
// throw nor call the client. Without one, warnings go to stderr.
using OnWarning = std::function<void(std::string_view message)>;

// Any bytes, or null, which differs from empty.
using Field = std::optional<std::string>;

struct Header {
  std::string key{};
  Field value{};

  friend bool operator==(const Header& a, const Header& b) { return a.key == b.key && a.value == b.value; }
  friend bool operator!=(const Header& a, const Header& b) { return !(a == b); }
};

struct TopicPartition {
  std::string topic{};
  std::int32_t partition = 0;

  friend bool operator==(const TopicPartition& a, const TopicPartition& b) {
    return a.topic == b.topic && a.partition == b.partition;
  }
  friend bool operator!=(const TopicPartition& a, const TopicPartition& b) { return !(a == b); }
  friend bool operator<(const TopicPartition& a, const TopicPartition& b) {
    return std::tie(a.topic, a.partition) < std::tie(b.topic, b.partition);
  }
};

// For each partition, the offset of the next record to read.
using Offsets = std::map<TopicPartition, std::int64_t>;

// A group's offsets, for a transaction to commit. GroupConsumer::progress() also fills in who has read up to them, so
// that the group can refuse them once the partitions are another member's.
struct GroupOffsets {
  std::string group{};
  Offsets offsets{};
  std::optional<std::int32_t> generation{};
  std::string member_id{};
  std::optional<std::string> instance_id{};
};

}  // namespace klog::v1

// Programs write klog::Producer. Inside the library, some of these names stand for its own types.
#ifndef KLOG_IMPLEMENTATION
namespace klog {
using namespace v1;
}
#endif
