// What the log says of one group. Only replay changes it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/result.h"
#include "group/records.h"
#include "metadata/records.h"
#include "record/builder.h"

namespace klog::group {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;
using Names = std::set<std::string, std::less<>>;
using Partitions = std::set<metadata::PartitionKey>;

// What a KIP-848 member owns.
struct Holding {
  using Since = std::map<metadata::PartitionKey, Generation>;  // The epoch in which it got each partition.

  Generation epoch{}, previous_epoch{};
  Progress progress = Progress::stable;
  Since assigned, revoking;

  bool operator==(const Holding&) const = default;
};

// There is a map for each kind of record, so replay needs no order among keys, which compaction would not keep.
struct Stored {
  std::map<TopicPartition, CommittedOffset> offsets;
  std::optional<ClassicSnapshot> classic;

  std::optional<GroupEpoch> epoch;  // Set if and only if this is a KIP-848 group.
  Timestamp epoch_time{};
  std::optional<TargetEpoch> target_epoch;
  ByName<MemberProfile> profiles;
  ByName<Partitions> targets;
  ByName<Holding> holdings;
  std::multiset<metadata::PartitionKey> held;  // All that is assigned or being revoked.

  bool empty() const {
    return offsets.empty() && !classic && !epoch && !target_epoch && profiles.empty() && targets.empty() &&
           holdings.empty();
  }
};

// The group that a record is about.
Result<std::string> group_of(const record::Record& record);
// Skips the kinds of record that klog does not write.
Status replay(Stored& stored, const record::Record& record);

// The records of one decision about one group.
class Draft {
 public:
  Draft(std::string_view group, Timestamp now) : group_{group}, now_{now} {}

  void put(const TopicPartition& partition, const CommittedOffset& offset);
  void put(const ClassicSnapshot& snapshot);
  void put(const GroupEpoch& epoch);
  void put(const TargetEpoch& epoch);
  void put(const std::string& member, const MemberProfile& profile);
  void put(const std::string& member, const Partitions& target);
  void put(const std::string& member, const Holding& holding);

  void erase_offset(const TopicPartition& partition);
  void erase_member(const std::string& member);
  // Of a group without members, all but its offsets.
  void erase_group(const Stored& stored);

  bool empty() const { return batch_.empty(); }
  std::size_t size() const { return batch_.size(); }
  // It is empty again.
  Bytes finish() { return batch_.finish(); }

 private:
  template <class Value>
  void add(const typename Value::Key& key, const Value* value, protocol::Version version = Value::format.version);

  std::string group_;
  Timestamp now_;
  record::BatchBuilder batch_;
};

}  // namespace klog::group
