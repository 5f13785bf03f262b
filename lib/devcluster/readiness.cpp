#include "devcluster/readiness.h"

#include <algorithm>

#include "client/channel.h"
#include "devcluster/logs.h"
#include "devcluster/voters.h"
#include "metadata/topic_name.h"

namespace klog::devcluster {
namespace {

using protocol::MetadataResponse;

constexpr Duration start_patience = 2min;  // A broker may have logs to recover.
constexpr Duration catch_up_patience = 10s;
// A broker answers only once it has joined, and meanwhile we must notice if another has exited.
constexpr Duration first_answer_patience = 250ms;
constexpr Duration voter_check_interval = 1s;  // It reads whole journals.

Status check_alive(const ClusterStatus& status, const std::vector<NodeId>& ids) {
  for (const NodeId id : ids) {
    if (status.runs(id)) continue;
    const std::string words = last_words(status.layout, id);
    return fail(ErrorCode::broker_not_available,
                fmt::format("broker {} {}{}{}", id, status.broker(id).ending, words.empty() ? "" : ": ", words));
  }
  return {};
}

bool lists_all(const MetadataResponse& view, const std::vector<NodeId>& ids) {
  return std::ranges::all_of(
      ids, [&](NodeId id) { return std::ranges::count(view.brokers, id, &MetadataResponse::Broker::node_id) > 0; });
}

// The first of `ids` that does not yet name them all as live.
Result<std::optional<NodeId>> first_not_serving(const ClusterStatus& status, const std::vector<NodeId>& ids) {
  for (const NodeId id : ids) {
    const auto view =
        ask_metadata(status.layout, id, std::vector<std::string>{}, first_answer_patience + status.broker(id).delay);
    if (!view && client::is_lockout(view.error().code))
      return fail(view.error().code, "the dev cluster cannot reach its own broker at " + view.error().cause,
                  "check --set");
    if (!view || !lists_all(*view, ids)) return id;
  }
  return std::nullopt;
}

// Whether the partition is as well as it can be with the brokers that run.
bool is_settled(const MetadataResponse::Partition& partition, const ClusterStatus& status) {
  if (!if_set(partition.leader_id)) {
    return !std::ranges::all_of(partition.replica_nodes, [&](NodeId id) { return status.is_sound(id); });
  }
  // The others take seconds to give up on a silent leader, and until then it admits nobody to the ISR.
  if (status.runs(partition.leader_id) && !status.is_sound(partition.leader_id)) return true;
  return status.runs(partition.leader_id) && std::ranges::all_of(partition.replica_nodes, [&](NodeId id) {
           return !status.is_sound(id) || std::ranges::count(partition.isr_nodes, id) > 0;
         });
}

bool is_settled(const MetadataResponse& view, const ClusterStatus& status, const std::vector<TopicPlan>& created) {
  for (const MetadataResponse::Topic& topic : view.topics) {
    for (const MetadataResponse::Partition& partition : topic.partitions) {
      if (!is_settled(partition, status)) return false;
    }
  }
  return std::ranges::all_of(created, [&](const TopicPlan& plan) {
    return std::ranges::any_of(view.topics, [&](const auto& topic) { return topic.name == plan.name; });
  });
}

Result<Ready> without_quorum(const Home& home, ClusterStatus status, const std::vector<TopicPlan>& topics) {
  const bool has_faults = status.sound() != status.running();
  const Error problem{.code = ErrorCode::not_controller,
                      .cause = fmt::format("there is no quorum yet, as that takes {} of brokers 1 to {}",
                                           status.layout.voter_count() / 2 + 1, status.layout.voter_count()),
                      .fix = has_faults ? fmt::format("undo their faults with '{}'", home.command("heal"))
                                        : fmt::format("start more with '{}'", home.command("start --all"))};
  if (!topics.empty()) return fail(problem);
  return Ready{.status = std::move(status), .warnings = {problem.message()}};
}

}  // namespace

Result<Ready> await_ready(const Home& home, const std::vector<NodeId>& ids, const std::vector<TopicPlan>& topics) {
  Ready ready;
  std::optional<NodeId> behind;
  std::vector<NodeId> awaited;
  const auto refresh = [&]() -> Status {
    ready.status = KLOG_TRY(home.status());
    awaited = ids;
    std::erase_if(awaited, [&](NodeId id) { return !ready.status.is_sound(id); });
    return check_alive(ready.status, ids);
  };

  auto next_voter_check = std::chrono::steady_clock::now();
  const bool serving = KLOG_TRY(poll_until(start_patience, [&]() -> Result<bool> {
    KLOG_TRY(refresh());
    if (!ready.status.has_quorum()) return true;
    if (std::chrono::steady_clock::now() >= next_voter_check) {
      KLOG_TRY(check_voters(home, ready.status));
      next_voter_check = std::chrono::steady_clock::now() + voter_check_interval;
    }
    behind = KLOG_TRY(first_not_serving(ready.status, awaited));
    return !behind;
  }));
  if (!serving) {
    return fail(ErrorCode::request_timed_out,
                fmt::format("broker {} did not see the others within {} s; its log ends with: {}", *behind,
                            start_patience / 1s, last_words(ready.status.layout, *behind)));
  }
  if (!ready.status.has_quorum()) return without_quorum(home, ready.status, topics);

  KLOG_TRY(create_topics(ready.status, topics));
  // With brokers down there may be too few for their replicas. The first client to look for a coordinator tries again.
  std::vector<TopicPlan> expected = topics;
  const bool all_run = std::ssize(ready.status.sound()) == ready.status.layout.size();
  for (const auto& [topic, users] :
       {std::pair{metadata::offsets_topic, "groups"}, {metadata::transactions_topic, "transactions"}}) {
    if (!all_run) break;
    if (const Status prepared = prepare_coordinators(ready.status, topic)) {
      expected.push_back({.name = std::string{topic}});
    } else {
      ready.warnings.push_back(fmt::format("{} cannot be served yet: {}", users, prepared.error()));
    }
  }
  const bool settled = KLOG_TRY(poll_until(catch_up_patience, [&]() -> Result<bool> {
    KLOG_TRY(refresh());
    return std::ranges::all_of(ready.status.sound(), [&](NodeId id) {
      const auto view = ask_metadata(ready.status.layout, id, std::nullopt);
      return view && lists_all(*view, awaited) && is_settled(*view, ready.status, expected) &&
             has_loaded_coordinators(ready.status.layout, id);
    });
  }));
  for (const NodeId id : ids) {
    if (ready.status.is_sound(id)) continue;
    const BrokerStatus& broker = ready.status.broker(id);
    ready.warnings.push_back(fmt::format("broker {} is {}; '{}' undoes that", id,
                                         broker.paused     ? "paused"
                                         : broker.isolated ? "isolated"
                                                           : "very slow",
                                         home.command("heal")));
  }
  if (!settled) {
    ready.warnings.emplace_back(
        "some partitions still lack a leader or have replicas that are catching up; see 'klog topics describe'");
  }
  return ready;
}

}  // namespace klog::devcluster
