// Each kind of number has its own type, and none turns back into an integer without raw().
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include <fmt/format.h>

namespace klog {

enum class NodeId : std::int32_t {};
enum class PartitionId : std::int32_t {};
enum class Offset : std::int64_t {};
enum class Epoch : std::int32_t {};           // Of a partition's leader: rises with every election.
enum class PartitionEpoch : std::int32_t {};  // Rises with every change to a partition's leader, ISR or replicas.
enum class BrokerEpoch : std::int64_t {};     // Rises with every start of a broker.
enum class ProducerId : std::int64_t {};
enum class ProducerEpoch : std::int16_t {};
enum class Generation : std::int32_t {};  // Of a group, or of a member under KIP-848: rises with every rebalance.
enum class Timestamp : std::int64_t {};   // Wall time in milliseconds since 1970. It can jump.

// A module adds an id of its own by specialising this.
template <class T>
inline constexpr bool is_id =
    std::is_same_v<T, NodeId> || std::is_same_v<T, PartitionId> || std::is_same_v<T, Offset> ||
    std::is_same_v<T, Epoch> || std::is_same_v<T, PartitionEpoch> || std::is_same_v<T, BrokerEpoch> ||
    std::is_same_v<T, ProducerId> || std::is_same_v<T, ProducerEpoch> || std::is_same_v<T, Generation> ||
    std::is_same_v<T, Timestamp>;
template <class T>
concept Id = is_id<T>;

template <Id T>
constexpr auto raw(T id) {
  return static_cast<std::underlying_type_t<T>>(id);
}

template <Id T>
constexpr T successor(T id) {
  return static_cast<T>(raw(id) + 1);
}

// The wire and Kafka's files say "none" with -1; the logic says it with std::optional.
template <Id T>
inline constexpr T none_of = static_cast<T>(-1);
template <Id T>
constexpr std::optional<T> if_set(T id) {
  return raw(id) < 0 ? std::nullopt : std::optional{id};
}
template <Id T>
constexpr T or_none(std::optional<T> id) {
  return id.value_or(none_of<T>);
}

// An offset plus a count compiles; an offset plus an offset does not.
constexpr Offset operator+(Offset base, std::int64_t count) { return Offset{raw(base) + count}; }
constexpr Offset operator-(Offset base, std::int64_t count) { return Offset{raw(base) - count}; }
constexpr std::int64_t operator-(Offset end, Offset start) { return raw(end) - raw(start); }

// A partition as people and clients name it.
struct TopicPartition {
  std::string topic;
  PartitionId partition{};

  auto operator<=>(const TopicPartition&) const = default;
};

}  // namespace klog

template <klog::Id T>
struct fmt::formatter<T, char> : formatter<std::int64_t> {
  auto format(T id, format_context& out) const { return formatter<std::int64_t>::format(klog::raw(id), out); }
};

// "orders-3", which is also the name of its directory.
template <>
struct fmt::formatter<klog::TopicPartition> : formatter<std::string> {
  auto format(const klog::TopicPartition& name, format_context& out) const {
    return formatter<std::string>::format(fmt::format("{}-{}", name.topic, name.partition), out);
  }
};
