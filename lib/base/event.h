// Something that happened in a cluster, and why, for whoever wonders what a client is waiting for.
// docs/console.md lists the types and their details.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/ids.h"
#include "base/json_writer.h"

#define KLOG_EVENT_TYPES(X) \
  X(process)                \
  X(quorum_lost)            \
  X(controller_elected)     \
  X(broker_fenced)          \
  X(broker_serving)         \
  X(topic_created)          \
  X(topic_deleted)          \
  X(leader_elected)         \
  X(leader_lost)            \
  X(isr_shrunk)             \
  X(isr_expanded)           \
  X(truncated)              \
  X(rebalance)              \
  X(group_stable)           \
  X(member_left)            \
  X(member_expelled)        \
  X(producer_fenced)        \
  X(transaction_open)       \
  X(transaction_aborted)    \
  X(request_refused)        \
  X(connection_closed)

namespace klog {

enum class EventType : std::uint8_t {
#define KLOG_ENUMERATOR(name) name,
  KLOG_EVENT_TYPES(KLOG_ENUMERATOR)
#undef KLOG_ENUMERATOR
};

inline constexpr std::array event_type_names{
#define KLOG_NAME(name) std::string_view{#name},
    KLOG_EVENT_TYPES(KLOG_NAME)
#undef KLOG_NAME
};
constexpr std::string_view name_of(EventType type) { return event_type_names.at(static_cast<std::size_t>(type)); }

// A client chooses its names, which may be many times as long.
inline constexpr std::size_t longest_name_in_event = 1000;

struct Event {
  EventType type{};
  std::string message;  // One sentence, in lower case and without a full stop. Names in it go through quote().
  std::optional<std::string> topic;
  std::optional<PartitionId> partition;
  std::optional<std::string> group;
  std::string details;  // Members of a JSON object, each with a comma in front.
  // Set if a client can cause it as often as it likes. Those of one type with the same key count as repeats.
  std::string repeat_key;

  Event&& about(const TopicPartition& name) && {
    topic = name.topic;
    partition = name.partition;
    return std::move(*this);
  }
  Event&& with(std::string_view name, const auto& value) && {
    add(name, value);
    return std::move(*this);
  }
  template <class T>
  void add(std::string_view name, const T& value) {
    JsonWriter json{details += ','};
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      json.field(name, std::string_view{value}.substr(0, longest_name_in_event));
    } else {
      json.field(name, value);
    }
  }
};

// Threads: the loop only.
class EventSink {
 public:
  virtual ~EventSink() = default;
  virtual void take(Event event) = 0;
};

}  // namespace klog
