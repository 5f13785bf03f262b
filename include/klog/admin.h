#pragma once

#include <memory>
#include <vector>

#include "klog/common.h"

namespace klog::v1 {

struct NewTopic {
  std::string name{};
  std::optional<std::int32_t> partitions{};  // The broker's defaults, unless given.
  std::optional<std::int16_t> replication_factor{};
  Settings settings{};
};

struct PartitionDescription {
  std::optional<std::int32_t> leader{};  // A broker's id, like the others. Nothing while it is offline.
  std::vector<std::int32_t> replicas{};
  std::vector<std::int32_t> in_sync_replicas{};
};

struct TopicDescription {
  std::string name{};
  bool internal = false;
  std::vector<PartitionDescription> partitions{};  // By number, from 0.
};

// Asks about topics and groups, and changes them. A call retries passing faults for `default.api.timeout.ms`.
// Threads: one at a time.
class KLOG_EXPORT Admin {
 public:
  // `brokers` is "HOST:PORT,...". Nothing is connected before the first call.
  explicit Admin(std::string_view brokers, const Settings& settings = {}, OnWarning on_warning = {});
  Admin(Admin&& other) noexcept;
  Admin& operator=(Admin&& other) noexcept;
  ~Admin();

  // By name, internal ones too.
  std::vector<TopicDescription> list_topics();
  TopicDescription describe_topic(std::string_view topic);
  // These two return when the new partitions can be written to.
  void create_topic(const NewTopic& topic);
  void grow_topic(std::string_view topic, std::int32_t partitions);
  void delete_topic(std::string_view topic);

  // All that are in effect, defaults too, but no secrets.
  Settings topic_settings(std::string_view topic);
  // Makes all the changes or none. A null value brings the default back.
  void alter_topic(std::string_view topic, const std::map<std::string, Field>& changes);

  // The offset of each partition's first record, and the one after its last that a consumer can read.
  Offsets start_offsets(std::string_view topic);
  Offsets end_offsets(std::string_view topic);

  // Their names, in order.
  std::vector<std::string> list_groups();
  // What the group has committed, which is nothing if it does not exist.
  Offsets group_offsets(std::string_view group);
  // These two refuse a group that has members.
  void set_group_offsets(std::string_view group, const Offsets& offsets);
  void delete_group(std::string_view group);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace klog::v1
