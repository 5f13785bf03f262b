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

// An offset that counts once its producer's transaction commits.
struct PendingOffset {
  ProducerId producer{};
  CommittedOffset offset;
};

// There is a map for each kind of record, so replay needs no order among keys, which compaction would not keep.
struct Stored {
  std::map<TopicPartition, CommittedOffset> offsets;
  // In the order of the log. Of two offsets that count the later wins, as it does in compaction, so those before one
  // that counts are dropped.
  std::map<TopicPartition, std::vector<PendingOffset>> pending;
  std::optional<ClassicSnapshot> classic;

  std::optional<GroupEpoch> epoch;  // Set if and only if this is a KIP-848 group.
  Timestamp epoch_time{};
  std::optional<TargetEpoch> target_epoch;
  ByName<MemberProfile> profiles;
  ByName<Partitions> targets;
  ByName<Holding> holdings;
  std::multiset<metadata::PartitionKey> held;  // All that is assigned or being revoked.

  bool empty() const {
    return offsets.empty() && pending.empty() && !classic && !epoch && !target_epoch && profiles.empty() &&
           targets.empty() && holdings.empty();
  }
};

// The group that a record is about.
Result<std::string> group_of(const record::Record& record);
// Skips the kinds of record that klog does not write.
Status replay(Stored& stored, const record::Record& record);
// The same for a record of a transaction, and for that transaction's end.
Status replay_pending(Stored& stored, ProducerId producer, const record::Record& record);
void replay_marker(Stored& stored, ProducerId producer, bool commit);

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
  Bytes finish(const record::ProducerStamp& producer = {}) { return batch_.finish(record::Codec::none, producer); }

 private:
  template <class Value>
  void add(const typename Value::Key& key, const Value* value, protocol::Version version = Value::format.version);

  std::string group_;
  Timestamp now_;
  record::BatchBuilder batch_;
};

}  // namespace klog::group
