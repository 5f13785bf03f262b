#include "api/bridge.h"

namespace klog::v1 {

class Consumer::State {
 public:
  explicit State(const client::Settings& settings) : admin_{thread_, settings}, consumer_{thread_, settings} {}

  void assign(const Offsets& starts) {
    std::vector<client::Assignment> assignments;
    std::vector<client::OffsetQuery> at_end;
    Offsets exact;
    for (const auto& [partition, start] : starts) {
      if (start == earliest) {
        assignments.push_back({to_inner(partition), client::Earliest{}});
      } else if (start == latest) {
        at_end.push_back({to_inner(partition), client::Latest{}});
      } else {
        exact.emplace(partition, start);
      }
    }
    for (const auto& [partition, start] : to_inner(exact)) assignments.push_back({partition, start});
    if (!at_end.empty()) {  // Looked up now, so that no record written after this call is passed over.
      const auto ends = or_throw(admin_.list_offsets(at_end));
      for (std::size_t i = 0; i < ends.size(); ++i) assignments.push_back({at_end[i].partition, ends[i].value()});
    }
    consumer_.assign(std::move(assignments));
  }

  void assign_topic(const std::string& topic, std::int64_t start) {
    const client::TopicInfo info = or_throw(admin_.describe_topic(topic));
    Offsets starts;
    for (const client::PartitionInfo& partition : info.partitions) starts[{topic, raw(partition.id)}] = start;
    assign(starts);
  }

  std::vector<ReceivedRecord> poll(const client::Deadline& deadline) {
    while (const auto fetched = or_throw(consumer_.poll(deadline.left()))) {
      if (!fetched->records.empty()) return to_public(*fetched);
    }
    if (consumer_.finished()) throw_misuse("the consumer has no partition to read", "call assign() or assign_topic()");
    return {};
  }

 private:
  client::LoopThread thread_{or_throw(EventLoop::open())};
  client::BlockingAdmin admin_;
  client::BlockingConsumer consumer_;
};

Consumer::Consumer(std::string_view brokers, const Settings& settings, OnWarning on_warning)
    : state_{std::make_unique<State>(inner_settings(brokers, settings, std::move(on_warning)))} {}
Consumer::Consumer(Consumer&&) noexcept = default;
Consumer& Consumer::operator=(Consumer&&) noexcept = default;
Consumer::~Consumer() = default;

void Consumer::assign(const Offsets& starts) { state_of(state_).assign(starts); }

void Consumer::assign_topic(std::string_view topic, std::int64_t start) {
  state_of(state_).assign_topic(std::string{topic}, start);
}

std::vector<ReceivedRecord> Consumer::poll(std::chrono::milliseconds limit) {
  return state_of(state_).poll(client::Deadline{from_millis(limit.count())});
}

}  // namespace klog::v1
