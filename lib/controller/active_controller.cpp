#include "controller/active_controller.h"

#include <algorithm>

#include "controller/chronicle.h"
#include "controller/elections.h"
#include "controller/narration.h"
#include "controller/partition_change.h"
#include "controller/quorum_description.h"

namespace klog::controller {
namespace {

// Why a request changes a leader or an ISR, if it does.
std::string_view cause_in(const ElectLeaders&) { return "a client has asked for an election"; }
std::string_view cause_in(const DisownReplica&) { return "a replica is damaged"; }
std::string_view cause_in(const MoveReplicas&) { return "its replicas have been reassigned"; }
std::string_view cause_in(const RemoveBroker&) { return "a broker has been unregistered"; }
std::string_view cause_in(const AlterSettings&) { return "a setting has changed"; }
std::string_view cause_in(const auto&) { return {}; }

}  // namespace

ActiveController::ActiveController(Runtime runtime, const config::BrokerConfig& config, metadata::Image committed,
                                   raft::Node& raft, BrokerLinks& links)
    : runtime_{runtime},
      config_{config},
      raft_{raft},
      links_{links},
      image_{std::move(committed)},
      liveness_{runtime, config.session_timeout, std::bind_front(&ActiveController::end_session, this)},
      rebalance_timer_{runtime.clock} {
  // Replies name an entry for the broker to wait for, and it sees only those that hold records, not Raft's own.
  if (!propose({})) return;

  for (const auto& [id, topic] : image_.topics()) {
    for (PartitionId index{}; topic.partition(index); index = successor(index)) track({id, index});
  }
  schedule_rebalance();
  for (const auto& [node, broker] : image_.brokers()) {
    if (!broker.fenced) liveness_.inherit(broker);
  }
  for (const auto& [node, process] : raft_.crashes()) on_crash(process);

  const auto on_message = [this](LinkId link, const net::Identity& peer, BrokerMessage message) {
    std::visit([&](auto& each) { handle(link, peer, std::move(each)); }, message);
  };
  const auto on_close = [this](LinkId link, NodeId node) {
    contenders_.erase(link);
    liveness_.link_closed(node, link);
  };
  links_.begin_reign({.on_message = on_message, .on_close = on_close});
}

ActiveController::~ActiveController() { links_.end_reign(); }

void ActiveController::on_commit(raft::Index index) {
  committed_ = index;
  for (; !untold_.empty() && untold_.front().first <= index; untold_.pop_front()) {
    runtime_.logger.tell(std::move(untold_.front().second));
  }
  for (; !held_.empty() && held_.front().until <= index; held_.pop_front()) {
    links_.send(held_.front().link, held_.front().message);
  }
}

void ActiveController::on_crash(const net::Identity& process) {
  const metadata::Broker* broker = image_.broker(process.node);
  if (broker && broker->incarnation == process.incarnation) end_session(process.node, "its process has ended");
}

void ActiveController::handle(LinkId link, const net::Identity& peer, Registration registration) {
  metadata::Broker& newcomer = registration.broker;
  newcomer.id = peer.node;
  newcomer.incarnation = peer.incarnation;
  newcomer.directory = peer.directory;

  const metadata::Broker* last = image_.broker(peer.node);
  if (last && last->incarnation != peer.incarnation && liveness_.alive(peer.node)) {
    const std::optional<LinkId> last_link = liveness_.link_of(peer.node);
    if (!proves_end_of(*last, last_link.has_value(), newcomer)) {
      contenders_.insert_or_assign(link, std::move(registration));
      return liveness_.doubt(peer.node);
    }
  }
  enrol(link, registration);
}

void ActiveController::enrol(LinkId link, const Registration& registration) {
  const NodeId node = registration.broker.id;
  if (write(register_broker(view(), registration), fmt::format("broker {} has started again", node)))
    keep_alive(node, link);
}

void ActiveController::handle(LinkId link, const net::Identity& peer, const Heartbeat& heartbeat) {
  const metadata::Broker* broker = image_.broker(peer.node);
  // A run that has been replaced learns so from the log.
  if (!broker || broker->incarnation != peer.incarnation || broker->epoch != heartbeat.epoch) return;
  keep_alive(peer.node, link);

  std::set<metadata::PartitionKey> reported;
  for (const auto& [key, leader_epoch, end] : heartbeat.leaderless) {
    const metadata::Partition* partition = image_.partition(key);
    if (!partition || partition->leader) continue;
    log_ends_[key][peer.node] = {.broker_epoch = heartbeat.epoch, .leader_epoch = leader_epoch, .end = end};
    reported.insert(key);
  }
  if (const metadata::Records granted = grant_wish(view(), *broker, heartbeat.wish); !granted.empty()) {
    if (!write(granted, fmt::format("broker {} is {}", peer.node, heartbeat.wish == Wish::serve ? "back" : "stopping")))
      return;
  }
  if (!write(retry_elections(view(), reported), "the replicas have told where their logs end")) return;
  reply(link, Heard{.index = written_, .sent = heartbeat.sent});
}

void ActiveController::handle(LinkId link, const net::Identity& peer, const Call& call) {
  if (liveness_.link_of(peer.node) != link) return;
  Result<Response> response = answer(call.request);
  if (response) {
    reply(link, Answer{.index = written_, .id = call.id, .outcome = *std::move(response)});
  } else if (response.error().code == ErrorCode::message_too_large) {
    const Error error{ErrorCode::invalid_request, "the request changes too much at once", "split it"};
    reply(link, Answer{.index = written_, .id = call.id, .outcome = error});
  }  // Otherwise this reign is ending, and the broker will ask the next controller.
}

Result<Response> ActiveController::answer(const Request& request) {
  const auto describe = [&](const DescribeQuorum&) -> Result<Response> {
    return Response{describe_quorum(raft_.describe(), raft_.voter_addresses(), runtime_.clock.wall_time())};
  };
  const auto decide_and_write = [&](const auto& each) -> Result<Response> {
    auto decision = decide(view(), each);
    KLOG_TRY(write(decision.records, cause_in(each)));
    return Response{std::move(decision.reply)};
  };
  const auto alter = [&](const AlterVoters& each) { return alter_voters(each); };
  return std::visit(Overloaded{describe, alter, decide_and_write}, request);
}

Result<Response> ActiveController::alter_voters(const AlterVoters& request) {
  const Status changed = request.address ? raft_.add_voter(request.node, request.directory, *request.address)
                                         : raft_.remove_voter(request.node, request.directory);
  KLOG_TRY(propose({}));  // For the reply to wait for.
  const ErrorCode if_done = request.address ? ErrorCode::duplicate_voter : ErrorCode::voter_not_found;
  Outcomes outcomes;
  outcomes.add(!changed && request.retried && changed.error().code == if_done ? Status{} : changed);
  return Response{std::move(outcomes)};
}

void ActiveController::keep_alive(NodeId node, LinkId link) {
  const metadata::Broker& broker = *image_.broker(node);
  if (liveness_.link_of(node) != link) links_.drop_older(node, link);
  liveness_.heard(broker, link);

  contenders_.erase(link);
  std::erase_if(contenders_, [&](const auto& contender) {
    if (contender.second.broker.id != node) return false;
    reply(contender.first,
          Refused{{.code = ErrorCode::duplicate_broker_registration,
                   .cause = fmt::format("broker {} is already running at {}", node, broker.peer_address),
                   .fix = "give this one a node.id of its own, or stop the other"}});
    return true;
  });
}

void ActiveController::end_session(NodeId node, std::string_view reason) {
  // Heartbeats that are still on their way must not bring the dead back. If it lives after all, it dials again.
  if (const std::optional<LinkId> link = liveness_.link_of(node)) links_.drop(*link);
  liveness_.end(node);

  const metadata::Broker& broker = *image_.broker(node);
  if (!broker.fenced && raft_.is_leading()) runtime_.logger.warn("fencing broker {}: {}", node, reason);
  if (!write(fence_broker(view(), broker), fmt::format("broker {} is gone ({})", node, reason))) return;

  const auto heir = std::ranges::find(contenders_, node, [](const auto& each) { return each.second.broker.id; });
  if (heir != contenders_.end()) enrol(heir->first, heir->second);
}

Status ActiveController::write(const metadata::Records& records, std::string_view why) {
  if (records.empty()) return {};
  KLOG_TRY(propose(records));
  narrate(runtime_.logger, image_, records);
  if (runtime_.logger.event_sink() != nullptr) {
    for (Event& event : chronicle(image_, records, why)) untold_.emplace_back(written_, std::move(event));
  }

  // The entry leaves this process only after this turn, so one that nobody could replay never gets out.
  metadata::Changes changes;
  const Status replayed = image_.replay(records, changes);
  KLOG_ASSERT(replayed.has_value(), replayed.error());
  for (const metadata::PartitionKey& key : changes.partitions) track(key);
  for (const NodeId node : changes.brokers) {
    if (!image_.broker(node)) liveness_.end(node);
  }
  schedule_rebalance();
  return {};
}

Status ActiveController::propose(const metadata::Records& records) {
  written_ = KLOG_TRY(raft_.propose(metadata::encode(records)));
  return {};
}

void ActiveController::track(const metadata::PartitionKey& key) {
  const metadata::Partition* partition = image_.partition(key);
  if (!partition || partition->leader) log_ends_.erase(key);
  if (partition && config_.auto_leader_rebalance && can_restore_preferred(*partition)) {
    unbalanced_.insert(key);
  } else {
    unbalanced_.erase(key);
  }
}

void ActiveController::schedule_rebalance() {
  if (unbalanced_.empty()) return rebalance_timer_.cancel();
  if (rebalance_timer_.pending()) return;
  rebalance_timer_.after(config_.leader_rebalance_interval, [this] {
    std::ignore = write(restore_preferred(view(), unbalanced_), "it is the preferred replica");
  });
}

void ActiveController::reply(LinkId link, ControllerMessage message) {
  if (written_ <= committed_) return links_.send(link, message);
  held_.push_back({.until = written_, .link = link, .message = std::move(message)});
}

}  // namespace klog::controller
