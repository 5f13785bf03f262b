#include "client/group_consumer.h"

#include <algorithm>
#include <deque>

#include "base/strings.h"
#include "base/units.h"
#include "client/member_offsets.h"

namespace klog::client {

// Partitions are taken away in steps: fetching stops, poll() says so, the caller polls again, what is stored is
// committed, and only then does the member join. Whatever happens asks for a turn, which takes the step that is due.
class GroupConsumer::Engine {
 public:
  Engine(Runtime runtime, Settings settings, Callback<> on_ready)
      : runtime_{runtime}, settings_{std::move(settings)}, on_ready_{std::move(on_ready)} {}

  void subscribe(Subscription subscription) {
    ends_ = std::move(subscription.ends);
    membership_.subscribe(std::move(subscription.topics), std::move(subscription.matches));
    if (settings_.auto_commit) await_auto_commit();
    turn_.request();
  }

  Result<std::optional<GroupEvent>> poll() {
    store_given();
    if (failure_) return fail(*failure_);
    if (closing_) return std::nullopt;
    if (parting_ == Parting::told) {
      parting_ = Parting::done_with;
      turn_.request();
    }
    Result<std::optional<GroupEvent>> event = next_event();
    overdue_.cancel();
    if (!event || *event) expect_poll();
    return event;
  }

  void store(const TopicPartition& partition, Offset next) {
    if (const auto found = held_.find(partition); found != held_.end()) found->second.stored = next;
  }

  void commit(Positions positions, Callback<Status> done) {
    for (const auto& [partition, next] : positions) {
      store(partition, next);
      if (given_ && given_->first == partition && given_->second < next) given_.reset();
    }
    offsets_.commit(positions, [this, positions, done = std::move(done)](Status outcome) mutable {
      for (const auto& [partition, next] : positions) {
        if (const auto found = held_.find(partition); outcome && found != held_.end()) found->second.committed = next;
      }
      turn_.request();
      done(std::move(outcome));
    });
  }

  void committed(PartitionSet partitions, Callback<Result<Positions>> done) {
    offsets_.fetch(std::move(partitions), std::move(done));
  }

  void rewind() {
    if (failure_ || closing_) return;
    consumer_.assign({});
    rest_.reset();
    given_.reset();
    for (auto& [partition, holding] : held_) {
      holding.stored.reset();
      if (!leaving_.contains(partition) && (!ends_ || ends_->contains(partition))) unstarted_.insert(partition);
    }
    find_starts();
  }

  void close(Callback<Status> done) {
    store_given();
    closing_ = true;
    overdue_.cancel();
    auto_commit_.cancel();
    starts_.cancel();
    consumer_.assign({});
    if (membership_.joining()) membership_.halt();
    commit(uncommitted(), [this, done = std::move(done)](Status outcome) mutable {
      held_.clear();
      membership_.leave("the consumer is closing",
                        [done = std::move(done), outcome = std::move(outcome)]() mutable { done(std::move(outcome)); });
    });
  }

  GroupIdentity identity() const { return membership_.identity(); }

  PartitionSet assignment() const {
    PartitionSet partitions;
    for (const auto& [partition, holding] : held_) partitions.insert(partition);
    return partitions;
  }

  bool settled() const { return membership_.settled() && parting_ == Parting::none; }

  bool finished() const {
    return ends_ && settled() && !failure_ && notices_.empty() && unstarted_.empty() && !rest_ && consumer_.finished();
  }

  std::vector<Error> obstacles() const { return consumer_.obstacles(); }

 private:
  struct Holding {
    std::optional<Offset> stored, committed;
  };
  enum class Parting : std::uint8_t { none, untold, told, done_with, committing };

  Result<std::optional<GroupEvent>> next_event() {
    if (!notices_.empty()) {
      GroupEvent notice = std::move(notices_.front());
      notices_.pop_front();
      if (notices_.empty() && parting_ == Parting::untold) parting_ = Parting::told;
      return notice;
    }
    held_back_ = !membership_.in_touch();
    if (held_back_) return std::nullopt;
    if (!rest_) {
      rest_ = KLOG_TRY(consumer_.poll());
      rest_from_ = 0;
    }
    if (!rest_) return std::nullopt;
    Fetched helping = take_helping();
    if (settings_.auto_store) given_ = {helping.partition, helping.next};
    return helping;
  }

  // Up to `max_poll_records` of what the consumer gave.
  Fetched take_helping() {
    const std::size_t left = rest_->records.size() - rest_from_;
    if (rest_from_ == 0 && left <= settings_.max_poll_records) return *std::exchange(rest_, std::nullopt);
    const auto records = std::span{rest_->records}.subspan(rest_from_, std::min(left, settings_.max_poll_records));
    Fetched helping{rest_->partition, {records.begin(), records.end()}, rest_->next, rest_->log_end, rest_->buffers};
    rest_from_ += records.size();
    if (records.size() == left) {
      rest_.reset();
    } else {
      helping.next = rest_->records[rest_from_].offset;
    }
    return helping;
  }

  void store_given() {
    if (const auto given = std::exchange(given_, std::nullopt)) store(given->first, given->second);
  }

  void announce() {
    news_ = true;
    turn_.request();
  }

  void take_turn() {
    if (closing_) return;
    if (!failure_) rebalance();
    const bool released = held_back_ && membership_.in_touch();
    if (!std::exchange(news_, false) && !released) return;
    held_back_ = false;
    if (!overdue_.pending()) expect_poll();
    on_ready_();
  }

  void rebalance() {
    if (parting_ == Parting::done_with) {
      parting_ = Parting::committing;
      commit_stored();
    }
    if (parting_ == Parting::committing && !offsets_.committing()) {
      for (const TopicPartition& partition : std::exchange(leaving_, {})) held_.erase(partition);
      parting_ = Parting::none;
    }
    if (parting_ != Parting::none || !membership_.wants_join()) return;
    const bool cooperative = settings_.assignors == std::vector{Assignor::cooperative_sticky};
    if (!cooperative && !held_.empty()) return revoke(assignment(), false);
    membership_.join(assignment());
  }

  void revoke(PartitionSet partitions, bool lost) {
    consumer_.remove(partitions);
    if (rest_ && partitions.contains(rest_->partition)) rest_.reset();
    for (const TopicPartition& partition : partitions) unstarted_.erase(partition);
    find_starts();
    leaving_ = partitions;
    parting_ = Parting::untold;
    notices_.emplace_back(Revoked{std::move(partitions), lost});
    news_ = true;
  }

  void take_share(const PartitionSet& share) {
    PartitionSet added, gone;
    for (const auto& [partition, holding] : held_) {
      if (!share.contains(partition)) gone.insert(partition);
    }
    for (const TopicPartition& partition : share) {
      if (!held_.try_emplace(partition).second) continue;
      added.insert(partition);
      if (!ends_ || ends_->contains(partition)) unstarted_.insert(partition);
    }
    notices_.emplace_back(Assigned{std::move(added)});
    if (gone.empty()) {
      find_starts();
    } else {
      revoke(std::move(gone), false);
      membership_.want_join();  // For the second round, in which they get their new owners.
    }
    offsets_.resume();
    announce();
  }

  void find_starts() {
    starts_.cancel();
    if (unstarted_.empty()) return;
    offsets_.fetch(unstarted_, starts_.guard([this](const Result<Positions>& positions) {
      positions ? start_reading(*positions) : stop(positions.error());
    }));
  }

  void start_reading(const Positions& positions) {
    std::vector<Assignment> assignments;
    for (const TopicPartition& partition : std::exchange(unstarted_, {})) {
      Assignment assignment{partition, Earliest{}};
      if (ends_ && ends_->contains(partition)) assignment.end = ends_->at(partition);
      if (const auto found = positions.find(partition); found != positions.end()) {
        assignment.start = found->second;
        held_.at(partition).committed = found->second;
      } else if (settings_.offset_reset == OffsetReset::fail) {
        return stop({ErrorCode::offset_out_of_range,
                     fmt::format("group {} has no offset for {}", quote(settings_.group_id), partition),
                     "give it one with `klog groups reset`, or set auto.offset.reset"});
      } else {
        if (settings_.offset_reset == OffsetReset::latest) assignment.start = Latest{};
        assignment.tell_start = true;
      }
      assignments.push_back(std::move(assignment));
    }
    consumer_.add(std::move(assignments));
    announce();
  }

  // The member does not join again before the caller has heard of this, so no old position is committed as a new one.
  void lose_all(std::string_view why) {
    if (!held_.empty()) {
      warn(fmt::format("group {} has dropped this member, {}; what it has not committed is read again",
                       quote(settings_.group_id), why));
      revoke(assignment(), true);
      held_.clear();
    }
    offsets_.resume();
    turn_.request();
  }

  void expect_poll() {
    overdue_.after(settings_.max_poll_interval, [this] {
      if (failure_) return;
      membership_.leave("max.poll.interval.ms has passed", [] {});
      lose_all(fmt::format("which took over {} to poll (max.poll.interval.ms)",
                           format_duration(settings_.max_poll_interval)));
      if (parting_ == Parting::none) parting_ = Parting::told;  // Stay out until the next poll.
    });
  }

  // A membership that has ended without a word from the group would only time out once more in close().
  void stop(Error error) {
    if (is_retriable(error.code) || error.code == ErrorCode::fenced_instance_id) held_.clear();
    failure_ = std::move(error);
    membership_.halt();
    starts_.cancel();
    auto_commit_.cancel();
    consumer_.assign({});
    offsets_.resume();
    announce();
  }

  Positions uncommitted() const {
    Positions positions;
    for (const auto& [partition, holding] : held_) {
      if (settings_.auto_commit && holding.stored && holding.stored != holding.committed) {
        positions[partition] = *holding.stored;
      }
    }
    return positions;
  }

  void commit_stored() {
    Positions positions = uncommitted();
    if (positions.empty()) return;
    commit(std::move(positions), [this](const Status& outcome) {
      if (!outcome && !held_.empty()) warn(fmt::format("offsets were not committed: {}", outcome.error()));
    });
  }

  void await_auto_commit() {
    auto_commit_.after(settings_.auto_commit_interval, [this] {
      if (!offsets_.committing() && parting_ != Parting::committing) commit_stored();
      await_auto_commit();
    });
  }

  void on_dropped(const Error& error) { lose_all(fmt::format("perhaps for missing heartbeats ({})", error.code)); }

  void warn(const std::string& words) const {
    settings_.on_warning ? settings_.on_warning(words) : runtime_.logger.warn("{}", words);
  }

  Runtime runtime_;
  Settings settings_;
  Callback<> on_ready_;
  std::optional<Positions> ends_;
  CoordinatorLink link_{runtime_, settings_, protocol::CoordinatorType::group, settings_.group_id};
  Membership membership_{runtime_,
                         settings_,
                         link_,
                         {.on_share = [this](const PartitionSet& share) { take_share(share); },
                          .on_dropped = [this](const Error& error) { on_dropped(error); },
                          .on_failure = [this](Error error) { stop(std::move(error)); },
                          .on_change = [this] { turn_.request(); }}};
  MemberOffsets offsets_{runtime_,
                         settings_,
                         link_,
                         membership_,
                         [this](const TopicPartition& partition) { return held_.contains(partition); },
                         [this](const Error& error) { on_dropped(error); }};
  Consumer consumer_{runtime_, settings_, [this] { announce(); }};

  std::map<TopicPartition, Holding> held_;
  PartitionSet unstarted_;  // Their committed offsets are being asked for.
  PartitionSet leaving_;
  Parting parting_ = Parting::none;

  std::deque<GroupEvent> notices_;
  std::optional<Fetched> rest_;  // Its records from `rest_from_` on have not been given.
  std::size_t rest_from_ = 0;
  std::optional<std::pair<TopicPartition, Offset>> given_;  // By the last poll.
  bool news_ = false;
  bool held_back_ = false;  // Records are, as the coordinator has been silent for a whole session.
  bool closing_ = false;
  std::optional<Error> failure_;

  Deferred turn_{runtime_.clock, [this] { take_turn(); }};
  Timer overdue_{runtime_.clock}, auto_commit_{runtime_.clock};
  Lifetime starts_;
};

GroupConsumer::GroupConsumer(Runtime runtime, Settings settings, Callback<> on_ready)
    : engine_{std::make_unique<Engine>(runtime, std::move(settings), std::move(on_ready))} {}
GroupConsumer::~GroupConsumer() = default;

void GroupConsumer::subscribe(Subscription subscription) { engine_->subscribe(std::move(subscription)); }
Result<std::optional<GroupEvent>> GroupConsumer::poll() { return engine_->poll(); }
void GroupConsumer::store(const TopicPartition& partition, Offset next) { engine_->store(partition, next); }
void GroupConsumer::commit(Positions positions, Callback<Status> done) {
  engine_->commit(std::move(positions), std::move(done));
}
void GroupConsumer::committed(PartitionSet partitions, Callback<Result<Positions>> done) {
  engine_->committed(std::move(partitions), std::move(done));
}
void GroupConsumer::rewind() { engine_->rewind(); }
void GroupConsumer::close(Callback<Status> done) { engine_->close(std::move(done)); }
GroupIdentity GroupConsumer::identity() const { return engine_->identity(); }
PartitionSet GroupConsumer::assignment() const { return engine_->assignment(); }
bool GroupConsumer::settled() const { return engine_->settled(); }
bool GroupConsumer::finished() const { return engine_->finished(); }
std::vector<Error> GroupConsumer::obstacles() const { return engine_->obstacles(); }

}  // namespace klog::client
