#include "api/bridge.h"
#include "client/blocking_group_consumer.h"

namespace klog::v1 {
namespace {

using OnRebalance = std::function<void(const Rebalance&)>;

// The inner consumer would store the last poll's position even when the destructor closes it.
client::Settings without_auto_store(client::Settings settings) {
  settings.auto_store = false;
  return settings;
}

}  // namespace

class GroupConsumer::State {
 public:
  State(const client::Settings& settings, const std::vector<std::string>& topics)
      : warn_{settings.on_warning},
        auto_store_{settings.auto_store},
        auto_commit_{settings.auto_commit},
        consumer_{thread_, without_auto_store(settings)} {
    consumer_.subscribe({.topics = {topics.begin(), topics.end()}});
  }

  ~State() { leave(); }

  void on_rebalance(OnRebalance callback) {
    on_rebalance_ = callback ? std::make_shared<OnRebalance>(std::move(callback)) : nullptr;
  }

  std::vector<ReceivedRecord> poll(const client::Deadline& deadline) {
    require_open();
    while (!closed_) {  // The callback may close it.
      finish_with_given();
      const std::optional<client::GroupEvent> event = next_event(deadline);
      if (!event) return {};
      std::visit([this](const auto& news) { take(news); }, *event);
      const auto* fetched = std::get_if<client::Fetched>(&*event);
      if (fetched != nullptr && !fetched->records.empty()) return to_public(*fetched);
    }
    return {};
  }

  void commit_given() { commit(positions_); }

  void commit(const client::Positions& positions) {
    require_open();
    if (unfinished_ && positions.contains(*unfinished_)) unfinished_.reset();
    or_throw(consumer_.commit(positions));
  }

  GroupOffsets progress() const {
    require_open();
    if (auto_commit_) {
      throw_misuse("the consumer also commits by itself, outside any transaction", "set enable.auto.commit=false");
    }
    const client::GroupIdentity member = consumer_.identity();
    // No generation at all would pass unchecked. No member has the first, so the group refuses one that it has dropped.
    return {member.group_id, to_public(positions_), raw(member.generation.value_or(Generation{0})), member.member_id,
            member.instance_id};
  }

  void rewind() {
    require_open();
    positions_.clear();
    unfinished_.reset();
    consumer_.rewind();
  }

  void close() {
    if (std::exchange(closed_, true)) return;
    finish_with_given();
    or_throw(consumer_.close());
  }

 private:
  // A member that went on without a failed partition would keep it from the others, and nobody would read it.
  std::optional<client::GroupEvent> next_event(const client::Deadline& deadline) {
    Result<std::optional<client::GroupEvent>> event = consumer_.poll(deadline.left());
    if (!event) {
      failure_ = event.error();
      leave();
    }
    return or_throw(std::move(event));
  }

  void leave() {
    if (std::exchange(closed_, true)) return;
    const Status left = consumer_.close();
    if (!left) warn_(fmt::format("offsets were not committed: {}", left.error()));
  }

  void require_open() const {
    if (failure_) throw to_public(*failure_);
    if (closed_) throw_misuse("the consumer is closed", "make a new one");
  }

  void finish_with_given() {
    const auto partition = std::exchange(unfinished_, std::nullopt);
    if (partition && auto_store_) consumer_.store(*partition, positions_.at(*partition));
    forget_revoked();
  }

  void forget_revoked() {
    for (const klog::TopicPartition& partition : std::exchange(revoked_, {})) positions_.erase(partition);
  }

  void take(const client::Fetched& fetched) {
    positions_[fetched.partition] = fetched.next;
    unfinished_ = fetched.partition;
  }

  void take(const client::Assigned& assigned) { announce(Rebalance::Kind::assigned, assigned.partitions); }

  void take(const client::Revoked& revoked) {
    revoked_ = revoked.partitions;
    if (revoked.lost) forget_revoked();
    announce(revoked.lost ? Rebalance::Kind::lost : Rebalance::Kind::revoked, revoked.partitions);
  }

  void announce(Rebalance::Kind kind, const client::PartitionSet& partitions) const {
    Rebalance rebalance{kind};
    for (const klog::TopicPartition& partition : partitions) rebalance.partitions.push_back(to_public(partition));
    if (const auto callback = on_rebalance_) (*callback)(rebalance);  // Held, since it may replace itself.
  }

  OnWarning warn_;
  std::shared_ptr<OnRebalance> on_rebalance_;
  bool auto_store_, auto_commit_;
  bool closed_ = false;
  std::optional<klog::Error> failure_;
  client::Positions positions_;                     // After all that poll() has given.
  std::optional<klog::TopicPartition> unfinished_;  // Whose records the caller may still be working on.
  client::PartitionSet revoked_;                    // Their positions can be committed until the next poll.
  client::LoopThread thread_{or_throw(EventLoop::open())};
  client::BlockingGroupConsumer consumer_;
};

GroupConsumer::GroupConsumer(std::string_view brokers, std::string_view group, const std::vector<std::string>& topics,
                             const Settings& settings, OnWarning on_warning) {
  if (group.empty()) throw_misuse("the group has no name", "give one, or use a Consumer");
  if (topics.empty()) throw_misuse("the consumer has no topic to read", "give at least one");
  Settings with_group = settings;
  with_group["group.id"] = group;
  state_ = std::make_unique<State>(inner_settings(brokers, with_group, std::move(on_warning)), topics);
}

GroupConsumer::GroupConsumer(GroupConsumer&&) noexcept = default;
GroupConsumer& GroupConsumer::operator=(GroupConsumer&&) noexcept = default;
GroupConsumer::~GroupConsumer() = default;

void GroupConsumer::on_rebalance(std::function<void(const Rebalance&)> callback) {
  state_of(state_).on_rebalance(std::move(callback));
}

std::vector<ReceivedRecord> GroupConsumer::poll(std::chrono::milliseconds limit) {
  return state_of(state_).poll(client::Deadline{from_millis(limit.count())});
}

void GroupConsumer::commit() { state_of(state_).commit_given(); }
void GroupConsumer::commit(const Offsets& offsets) { state_of(state_).commit(to_inner(offsets)); }
GroupOffsets GroupConsumer::progress() const { return state_of(state_).progress(); }
void GroupConsumer::rewind() { state_of(state_).rewind(); }
void GroupConsumer::close() { state_of(state_).close(); }

}  // namespace klog::v1
