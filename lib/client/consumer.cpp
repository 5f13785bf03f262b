#include "client/consumer.h"

#include <algorithm>

#include "client/errors.h"
#include "client/fetcher.h"

namespace klog::client {

// Whatever happens only asks for a turn, in which every cursor that can ask its leader for something does.
class Consumer::Engine {
 public:
  Engine(Runtime runtime, Settings settings, Callback<> on_ready)
      : runtime_{runtime}, settings_{std::move(settings)}, on_ready_{std::move(on_ready)} {}

  void assign(std::vector<Assignment> assignments) {
    fetcher_.cancel();
    ready_.clear();
    cursors_.clear();
    add(std::move(assignments));
  }

  void remove(const std::set<TopicPartition>& partitions) {
    fetcher_.cancel();
    std::erase_if(ready_, [&](const Cursor* cursor) { return partitions.contains(cursor->name()); });
    for (const TopicPartition& partition : partitions) cursors_.erase(partition);
    for (auto& [name, cursor] : cursors_) cursor.on_cancelled();
    turn_.request();
  }

  void add(std::vector<Assignment> assignments) {
    for (Assignment& assignment : assignments) {
      const TopicPartition name = assignment.partition;
      cursors_.try_emplace(name, std::move(assignment), cluster_.watch(name.topic), settings_, runtime_);
    }
    announced_finish_ = false;
    turn_.request();
  }

  Result<std::optional<Fetched>> poll() {
    if (ready_.empty()) return std::nullopt;
    Cursor* cursor = ready_.front();
    ready_.pop_front();
    const std::size_t before = cursor->buffered_bytes();
    Result<std::optional<Fetched>> fetched = cursor->poll();
    if (cursor->has_news()) ready_.push_back(cursor);
    if (paused_ && cursor->buffered_bytes() < before) turn_.request();
    return fetched;
  }

  std::optional<Offset> position(const TopicPartition& partition) const {
    const auto found = cursors_.find(partition);
    return found == cursors_.end() ? std::nullopt : found->second.position();
  }

  bool finished() const {
    return std::ranges::all_of(cursors_,
                               [](const auto& one) { return one.second.complete() && !one.second.has_news(); });
  }

  std::vector<Error> obstacles() const {
    std::vector<Error> all;
    for (const auto& [name, cursor] : cursors_) {
      if (auto obstacle = obstacle_of(cursor); obstacle && !cursor.complete()) all.push_back(*std::move(obstacle));
    }
    return all;
  }

 private:
  std::optional<Error> obstacle_of(const Cursor& cursor) const {
    if (!cursor.topic().known() || cluster_.leader_of(cursor.topic(), cursor.name().partition))
      return cursor.last_error();
    return refusal(ErrorCode::leader_not_available, partition_subject(cursor.name()));
  }

  using Questions = std::map<std::pair<NodeId, Cursor::Need>, Fetcher::Cursors>;

  void use_metadata() {
    for (auto& [name, cursor] : cursors_) {
      const TopicState& topic = cursor.topic();
      if (cursor.complete() || topic.partition(name.partition)) continue;
      if (!topic.known()) {
        if (const std::optional<Error> verdict = cluster_.verdict_on(topic)) cursor.stop(*verdict);
      } else if (cursor.miss_partition()) {
        cursor.stop(no_such_partition(name, topic.info().partitions.size()));
      }
    }
    turn_.request();
  }

  void take_turn() {
    std::size_t buffered = 0;
    for (const auto& [name, cursor] : cursors_) buffered += cursor.buffered_bytes();
    paused_ = buffered >= settings_.prefetch_bytes;

    const Instant now = runtime_.clock.now();
    Instant next = now + forever;
    Questions questions;
    for (auto& [name, cursor] : cursors_) next = std::min(next, plan(cursor, now, questions));
    for (auto& [question, cursors] : questions) fetcher_.ask(question.first, question.second, std::move(cursors));
    if (!alarm_.pending() || next < *alarm_.deadline()) alarm_.at(next, [this] { turn_.request(); });
    announce();
  }

  // Adds what the cursor can ask now, and says when it next needs a turn.
  Instant plan(Cursor& cursor, Instant now, Questions& questions) {
    if (!cursor.complete()) cursor.check_generation();
    if (cursor.complete() || paused_) {
      cursor.pause();
      return now + forever;
    }
    const std::optional<NodeId> leader = cluster_.leader_of(cursor.topic(), cursor.name().partition);
    const Instant deadline = cursor.deadline(now);
    if (now >= deadline) {
      cursor.stop(gave_up(settings_.timeout, cluster_.explain(cursor.topic(), obstacle_of(cursor))));
      return now + forever;
    }
    if (!leader) cluster_.refresh();
    const Instant due = leader ? cursor.due(*leader).value_or(deadline) : deadline;
    if (due > now) return std::min(due, deadline);
    questions[{*leader, cursor.need()}].push_back(&cursor);
    return deadline;
  }

  // Queues the cursors that have something for poll(), behind those that are waiting already.
  void announce() {
    const std::set<const Cursor*> queued{ready_.begin(), ready_.end()};
    for (auto& [name, cursor] : cursors_) {
      if (cursor.has_news() && !queued.contains(&cursor)) ready_.push_back(&cursor);
    }
    if (ready_.size() > queued.size() || (finished() && !std::exchange(announced_finish_, true))) on_ready_();
  }

  Runtime runtime_;
  Settings settings_;
  Callback<> on_ready_;
  Cluster cluster_{runtime_, settings_, false, [this] { use_metadata(); }};
  Fetcher fetcher_{settings_, cluster_, [this] { turn_.request(); }};
  std::map<TopicPartition, Cursor> cursors_;
  std::deque<Cursor*> ready_;
  bool paused_ = false;  // As enough is prefetched.
  bool announced_finish_ = false;
  Deferred turn_{runtime_.clock, [this] { take_turn(); }};
  Timer alarm_{runtime_.clock};
};

Consumer::Consumer(Runtime runtime, Settings settings, Callback<> on_ready)
    : engine_{std::make_unique<Engine>(runtime, std::move(settings), std::move(on_ready))} {}
Consumer::~Consumer() = default;

void Consumer::assign(std::vector<Assignment> assignments) { engine_->assign(std::move(assignments)); }
void Consumer::add(std::vector<Assignment> assignments) { engine_->add(std::move(assignments)); }
void Consumer::remove(const std::set<TopicPartition>& partitions) { engine_->remove(partitions); }
Result<std::optional<Fetched>> Consumer::poll() { return engine_->poll(); }
std::optional<Offset> Consumer::position(const TopicPartition& partition) const { return engine_->position(partition); }
std::vector<Error> Consumer::obstacles() const { return engine_->obstacles(); }
bool Consumer::finished() const { return engine_->finished(); }

}  // namespace klog::client
