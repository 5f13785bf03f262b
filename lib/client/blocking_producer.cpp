#include "client/blocking.h"
#include "client/record_buffer.h"

namespace klog::client {
namespace {

constexpr std::size_t max_inbox_size = 1 << 20;

// Records on their way from the caller's thread to the loop.
struct Inbox {
  struct Run {
    std::string topic;
    std::size_t count = 0;
  };
  RecordBuffer buffer;
  std::vector<Run> runs;
};

}  // namespace

// The caller fills one inbox while the loop empties the other. The loop is told of the first record, and takes all
// that has come by the time it gets there: a lone record goes at once, and a flood goes in large helpings.
struct BlockingProducer::State {
  explicit State(LoopThread& loop) : thread{loop} {}

  void take_inbox_when_room() {
    producer->has_room() ? take_inbox() : producer->await_room([this] { take_inbox(); });
  }

  void take_inbox() {
    {
      const auto held = thread.lock();
      std::swap(filling, emptying);
    }
    if (emptying->buffer.size() >= max_inbox_size) thread.notify();
    std::span<const OutgoingRecord> rest = emptying->buffer.records();
    for (const auto& [topic, count] : emptying->runs) {
      producer->send(topic, rest.first(count));
      rest = rest.subspan(count);
    }
    emptying->buffer.clear();
    emptying->runs.clear();
  }

  // After the records that were sent before.
  Status call_transactional(void (TransactionalProducer::*method)(Callback<Status>)) {
    return thread.call<void>([this, method](Callback<Status> done) {
      take_inbox();
      ((*transactional).*method)(std::move(done));
    });
  }

  LoopThread& thread;
  std::unique_ptr<Inbox> filling = std::make_unique<Inbox>();   // Under the lock.
  std::unique_ptr<Inbox> emptying = std::make_unique<Inbox>();  // The loop's, like the rest.
  std::optional<Producer> plain;
  std::optional<TransactionalProducer> transactional;
  Producer* producer = nullptr;  // Of whichever there is.
};

BlockingProducer::BlockingProducer(LoopThread& thread, Settings settings, Callback<const Delivery&> on_delivery)
    : state_{std::make_unique<State>(thread)} {
  thread.post([&state = *state_, settings = std::move(settings), on_delivery = std::move(on_delivery)]() mutable {
    const Runtime runtime = state.thread.runtime();
    state.producer = settings.transactional_id
                         ? &state.transactional.emplace(runtime, std::move(settings), std::move(on_delivery)).records()
                         : &state.plain.emplace(runtime, std::move(settings), std::move(on_delivery));
  });
}

BlockingProducer::~BlockingProducer() {
  state_->thread.run([this] {
    state_->plain.reset();
    state_->transactional.reset();
  });
}

Status BlockingProducer::send(std::string_view topic, std::span<const OutgoingRecord> records) {
  if (records.empty()) return {};
  State& state = *state_;
  auto held = state.thread.lock();
  if (state.filling->buffer.size() >= max_inbox_size) {
    KLOG_TRY(state.thread.wait(held, [&] { return state.filling->buffer.empty(); }));
  }
  Inbox& inbox = *state.filling;
  const bool first = inbox.runs.empty();
  if (first || inbox.runs.back().topic != topic) inbox.runs.push_back({std::string{topic}});
  inbox.runs.back().count += records.size();
  for (const OutgoingRecord& record : records) inbox.buffer.add(record);
  held.unlock();
  if (first) state.thread.post([&state] { state.take_inbox_when_room(); });
  return {};
}

Status BlockingProducer::flush() {
  return state_->thread.call<void>([&state = *state_](Callback<Status> done) {
    state.take_inbox();
    state.producer->flush([done = std::move(done)]() mutable { done({}); });
  });
}

Result<std::size_t> BlockingProducer::count_partitions(std::string topic) {
  return state_->thread.call<std::size_t>([&state = *state_, topic = std::move(topic)](auto done) {
    state.producer->count_partitions(topic, std::move(done));
  });
}

Status BlockingProducer::init_transactions() { return state_->call_transactional(&TransactionalProducer::init); }

Status BlockingProducer::begin() {
  Status begun;
  state_->thread.run([&] {
    state_->take_inbox();
    begun = state_->transactional->begin();
  });
  return begun;
}

Status BlockingProducer::send_offsets(GroupIdentity member, Positions positions) {
  return state_->thread.call<void>(
      [&state = *state_, member = std::move(member), positions = std::move(positions)](auto done) {
        state.transactional->send_offsets(member, positions, std::move(done));
      });
}

Status BlockingProducer::commit() { return state_->call_transactional(&TransactionalProducer::commit); }
Status BlockingProducer::abort() { return state_->call_transactional(&TransactionalProducer::abort); }

TransactionState BlockingProducer::transaction_state() const {
  TransactionState now{};
  state_->thread.run([&] { now = state_->transactional->state(); });
  return now;
}

}  // namespace klog::client
