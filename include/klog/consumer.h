#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "klog/common.h"

namespace klog::v1 {

struct ReceivedRecord {
  std::string topic{};
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::int64_t timestamp = 0;  // Milliseconds since 1970.
  Field key{};
  Field value{};
  std::vector<Header> headers{};
};

// In place of an offset for a Consumer: a partition's first record, and the next one that is written to it.
inline constexpr std::int64_t earliest = -2;
inline constexpr std::int64_t latest = -1;

// Reads the partitions that it is told to, outside any group.
// Threads: one at a time.
class KLOG_EXPORT Consumer {
 public:
  // `brokers` is "HOST:PORT,...".
  explicit Consumer(std::string_view brokers, const Settings& settings = {}, OnWarning on_warning = {});
  Consumer(Consumer&& other) noexcept;
  Consumer& operator=(Consumer&& other) noexcept;
  ~Consumer();

  // Each replaces what was assigned before. assign_topic() takes the partitions that the topic has now.
  void assign(const Offsets& starts);
  void assign_topic(std::string_view topic, std::int64_t start = earliest);

  // The next records of one partition, in order, or none if `limit` passes first.
  // It throws once for each partition that cannot be read on, and on every call once no partition is left.
  std::vector<ReceivedRecord> poll(std::chrono::milliseconds limit);

 private:
  class State;
  std::unique_ptr<State> state_;
};

// A change to a member's share of the partitions.
struct Rebalance {
  enum class Kind : std::uint8_t {
    assigned,
    revoked,  // They are the member's until the callback returns, so it can still commit.
    lost,     // The group has dropped the member, and it is too late to commit.
  };
  Kind kind = Kind::assigned;
  std::vector<TopicPartition> partitions{};
};

// Shares the partitions of some topics with the other members of a group, from the group's offsets on.
// Calling poll() or close() says that the records given before are done with, and only those are committed in the
// background. So each record is handled at least once.
// Threads: one at a time.
class KLOG_EXPORT GroupConsumer {
 public:
  // Starts to join. A topic that does not exist yet is waited for.
  GroupConsumer(std::string_view brokers, std::string_view group, const std::vector<std::string>& topics,
                const Settings& settings = {}, OnWarning on_warning = {});
  GroupConsumer(GroupConsumer&& other) noexcept;
  GroupConsumer& operator=(GroupConsumer&& other) noexcept;
  // Leaves the group. An exception may have cut the work on the last poll's records short, so they are not committed.
  ~GroupConsumer();

  // `callback` runs inside poll(), and may call commit() or close().
  void on_rebalance(std::function<void(const Rebalance&)> callback);

  // The next records of one partition, in order, or none if `limit` passes first.
  // If a partition or the group cannot be read on, it leaves the group and throws, as poll() and commit() do from then
  // on.
  std::vector<ReceivedRecord> poll(std::chrono::milliseconds limit);

  // These return when the group holds the offsets: those after all that poll() has given, or the given ones.
  void commit();
  void commit(const Offsets& offsets);

  // For TransactionalProducer::send_offsets(): the offsets after all that poll() has given. It needs
  // enable.auto.commit=false.
  GroupOffsets progress() const;
  // Goes back to the group's offsets, as is due after an aborted transaction.
  void rewind();

  // Commits, unless enable.auto.commit is false, and leaves the group. After it, poll() and commit() throw.
  void close();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace klog::v1
