#include "console/watcher.h"

#include "client/topic_state.h"
#include "devcluster/probe.h"
#include "protocol/messages/describe_quorum.h"
#include "protocol/messages/metadata.h"

namespace klog::console {
namespace {

constexpr Duration tick_length = 500ms, first_patience = 1s;

}  // namespace

Watcher::Watcher(devcluster::Home home, client::Settings settings)
    : home_{std::move(home)}, settings_{std::move(settings)} {
  thread_.run([this] {
    for (NodeId id{1}; const Address& address : settings_.bootstrap) {
      channels_.try_emplace(id, thread_.runtime(), settings_, address, [] {});
      id = successor(id);
    }
    timer_.emplace(thread_.runtime().clock);
    tick();
  });
  auto held = thread_.lock();
  std::ignore = thread_.wait(held, [this] { return under_way_.empty(); }, first_patience);
}

Watcher::~Watcher() {
  thread_.run([this] {
    timer_.reset();
    channels_.clear();
  });
}

template <class Request>
void Watcher::ask(NodeId broker, Request request, auto take) {
  const std::pair question{broker, Request::api.key};
  if (const auto held = thread_.lock(); !under_way_.insert(question).second) return;
  channels_.at(broker).call(std::move(request), {},
                            [this, question, take](const Result<typename Request::Response>& answer) {
                              const auto held = thread_.lock();
                              under_way_.erase(question);
                              take(answer);
                              thread_.notify();
                            });
}

void Watcher::tick() {
  timer_->after(tick_length, [this] { tick(); });
  const Result<devcluster::ClusterStatus> status = home_.status();
  if (!status) return;
  for (const devcluster::BrokerStatus& broker : status->brokers) {
    if (broker.pid && !broker.paused) {
      ask_activity(broker.id);
    } else {
      const auto held = thread_.lock();
      picture_.take_silence(broker.id);
    }
  }
  ask_metadata(*status);
  const auto held = thread_.lock();
  if (!status->has_quorum()) picture_.controller.reset();
  // A rate takes two answers a second apart.
  if (++ticks_ % 2 == 0 && ticks_ > 2) picture_.sample(thread_.runtime().clock.wall_time());
}

void Watcher::ask_activity(NodeId broker) {
  ask(broker, protocol::DescribeActivityRequest{}, [this, broker](const Result<Activity>& activity) {
    if (!activity) return picture_.take_silence(broker);
    picture_.take_activity(broker, *activity, thread_.runtime().clock.now());
  });
}

void Watcher::ask_metadata(const devcluster::ClusterStatus& status) {
  const std::vector<NodeId> candidates = devcluster::worth_asking(status);
  if (candidates.empty()) return;
  const auto next = std::ranges::lower_bound(candidates, informant_);
  informant_ = next != candidates.end() ? *next : candidates.front();

  ask(informant_, protocol::MetadataRequest{}, [this](const Result<protocol::MetadataResponse>& metadata) {
    if (!metadata) informant_ = successor(informant_);
    if (!metadata) return;
    std::vector<client::TopicInfo> topics;
    for (const auto& topic : metadata->topics) topics.push_back(client::topic_info_of(topic));
    picture_.take_topics(std::move(topics));
  });
  // Without a controller this would wait, and hold back all other questions to that broker.
  if (!status.has_quorum()) return;
  ask(informant_, devcluster::question_for_controller(),
      [this](const Result<protocol::DescribeQuorumResponse>& quorum) {
        picture_.controller = quorum ? devcluster::controller_in(*quorum) : std::nullopt;
      });
}

}  // namespace klog::console
