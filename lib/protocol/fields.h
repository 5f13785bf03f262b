// How a message declares itself. One list of fields, in wire order, drives encoding, decoding and JSON:
//
//   struct Hello {
//     NodeId node = none_of<NodeId>;  // The initialiser is what a reader sees when the field was not sent.
//     std::optional<std::string> rack;
//     static void fields(auto& self, auto& visit) {
//       visit("node", self.node);
//       visit("rack", self.rack, protocol::Tag{0});
//     }
//   };
//
// A member is a bool, an integer, an enum, a Uuid, a std::string, Bytes, a Payload (both shared, not copied), a struct
// with fields, or a std::vector or std::optional of these. klog's own messages may also hold a std::variant, std::map,
// std::set, std::pair, Duration, Address, TopicPartition or Error.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error_code.h"
#include "base/ids.h"
#include "base/uuid.h"

namespace klog::protocol {

using Version = std::int16_t;
inline constexpr Version newest_version = std::numeric_limits<Version>::max();

// The first version that has the field.
enum class Since : Version {};
// The last version that has the field.
enum class Until : Version {};
// The first version in which an optional may be null. Older ones get an empty value in its place.
enum class NullSince : Version {};
// The field is sent only if it differs from its default, and a reader that does not know the number skips it.
enum class Tag : std::uint32_t {};

// The options of one field, gathered.
struct Field {
  template <class... Options>
  constexpr explicit Field(Options... options) {
    (set(options), ...);
  }

  constexpr bool exists_in(Version version) const { return since <= version && version <= until; }

  Version since = 0, until = newest_version, null_since = 0;
  std::uint32_t tag = 0;

 private:
  constexpr void set(Since first) { since = static_cast<Version>(first); }
  constexpr void set(Until last) { until = static_cast<Version>(last); }
  constexpr void set(NullSince first) { null_since = static_cast<Version>(first); }
  constexpr void set(Tag number) { tag = static_cast<std::uint32_t>(number); }
};

template <class... Options>
inline constexpr bool is_tagged = (std::is_same_v<Options, Tag> || ...);

// Of klog's own requests. It spells "kl". Kafka's count from 0, and Confluent's from 10,000.
inline constexpr std::int16_t first_own_api_key = 0x6b6c;

// One of Kafka's requests and its response.
struct Api {
  std::string_view name;
  std::int16_t key = 0;
  Version min_version = 0, max_version = 0;
  Version flexible_since = 0;  // From here on lengths are varints, and every struct ends with tagged fields.
  Version advertised_min_version = min_version;

  constexpr bool has(Version version) const { return min_version <= version && version <= max_version; }
};

}  // namespace klog::protocol
