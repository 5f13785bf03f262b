#include "controller/control_plane.h"

#include "config/endpoints.h"
#include "controller/active_controller.h"
#include "controller/broker_session.h"
#include "raft/node.h"

namespace klog::controller {
namespace {

// Giving up a hand-over costs little: the controller sees the process end, and moves its partitions then.
constexpr Duration hand_over_limit = 5s;
// Long enough for an election, when the controller is stopping too.
constexpr Duration hand_over_patience = 200ms;

Registration make_registration(const config::BrokerConfig& config, Address peer_address,
                               ControlPlane::BrokerStart start) {
  if (const std::optional<Address>& told = config.advertised_peer) {
    peer_address = {told->host, told->port != 0 ? told->port : peer_address.port};
  }
  // The others already reach a voter by its listed address, whatever it has bound.
  const auto voter = config.voters.find(config.node_id);
  if (voter != config.voters.end() && voter->second.port != 0) peer_address = voter->second;
  if (config::is_wildcard(peer_address.host)) peer_address.host.clear();
  return {.broker = {.rack = config.rack.empty() ? std::nullopt : std::optional{config.rack},
                     .endpoints = std::move(start.endpoints),
                     .peer_address = std::move(peer_address),
                     .min_insync_replicas = config.topic_defaults.min_insync_replicas},
          .clean_epoch = start.clean_epoch};
}

Status replay_bytes(metadata::Image& image, const Bytes& bytes, metadata::Changes& changes) {
  const metadata::Records records = KLOG_TRY(metadata::decode(bytes));
  return image.replay(records, changes);
}

std::unexpected<Error> cannot_apply(std::string_view what, raft::Index index, const Error& error) {
  return fail(error.code, fmt::format("cannot apply metadata {} {}: {}", what, index, error.cause),
              error.code == ErrorCode::unsupported_version
                  ? "a newer release of klog wrote it, so upgrade this node"
                  : "if the other nodes are well, start this one with an empty data directory");
}

class RaftControlPlane final : public ControlPlane, raft::StateMachine {
 public:
  RaftControlPlane(Runtime runtime, const config::BrokerConfig& config, net::Identity& self, net::PeerServer& server,
                   Handlers handlers)
      : runtime_{runtime},
        config_{config},
        self_{self},
        server_{server},
        handlers_{std::move(handlers)},
        publish_later_{runtime.clock, [this] { publish(); }},
        links_{runtime, server},
        stop_timer_{runtime.clock} {}

  Status start(BrokerStart start) {
    raft_ = KLOG_TRY(raft::Node::open(runtime_, raft::Options::from(config_), self_, server_, *this));
    if (!config_.is_broker) return {};
    session_.emplace(runtime_, config_, self_, image_, make_registration(config_, server_.address(), std::move(start)),
                     BrokerSession::Handlers{.log_end = std::move(handlers_.log_end),
                                             .on_fatal = [this](const Error& error) { on_fatal(error); }});
    on_leader_change();
    return {};
  }

  const metadata::Image& image() const override { return image_; }
  Uuid cluster_id() const override { return raft_->cluster_id(); }
  std::optional<NodeId> active_controller() const override { return raft_->leader(); }
  Epoch controller_epoch() const override { return Epoch{raw(raft_->term())}; }
  std::optional<BrokerEpoch> broker_epoch() const override { return broker_epoch_; }
  bool in_touch() const override { return session_ && session_->in_touch(); }

  void stop(Callback<> done) override {
    on_stopped_ = std::move(done);
    if (!session_ || !current() || !config_.controlled_shutdown) return retire();
    session_->leave();
    await_hand_over(runtime_.clock.now() + hand_over_limit, has_quorum());
  }

 private:
  void submit(Request request, Duration timeout, Callback<Result<Response>> done) override {
    KLOG_ASSERT(config_.is_broker);
    if (session_) session_->call(std::move(request), timeout, std::move(done));
  }

  Status apply(raft::Index index, const Bytes& entry) override {
    if (const Status status = replay_bytes(image_, entry, changes_); !status) {
      return cannot_apply("entry", index, status.error());
    }
    if (active_) active_->on_commit(index);
    advance_to(index);
    return {};
  }

  Status load_snapshot(raft::Index index, const Bytes& snapshot) override {
    metadata::Image loaded;
    metadata::Changes all;
    if (const Status status = replay_bytes(loaded, snapshot, all); !status) {
      return cannot_apply("snapshot", index, status.error());
    }
    image_ = std::move(loaded);
    changes_ = {.everything = true};
    advance_to(index);
    return {};
  }

  Bytes make_snapshot() override { return metadata::encode(image_.snapshot()); }

  void on_leader_change() override {
    if (raft_ && raft_->leader() && raft_->leader() != self_.node) {
      predecessor_ = raft_->leader();
      predecessor_ended_ = false;
    }
    if (session_) session_->follow(controller_target());
  }

  void on_lead() override {
    if (failed_) return;
    std::string words = fmt::format("node {} is the active controller", self_.node);
    const std::optional<NodeId> former = std::exchange(predecessor_, std::nullopt);
    if (former) {
      words += fmt::format(", because node {} {}", *former,
                           predecessor_ended_ ? "is gone (its process has ended)" : "has handed over or fallen silent");
    }
    runtime_.logger.tell(LogLevel::info,
                         Event{EventType::controller_elected, words}.with("previous_controller", former));
    active_.emplace(runtime_, config_, image_, *raft_, links_);
  }

  void on_resign() override { active_.reset(); }

  void on_crash(const net::Identity& voter) override {
    if (voter.node == predecessor_) predecessor_ended_ = true;
    if (active_) active_->on_crash(voter);
  }

  void on_fatal(const Error& error) override {
    if (std::exchange(failed_, true)) return;
    // Later, since either part may be the caller.
    runtime_.clock.defer(lifetime_.guard([this, error] {
      stop_timer_.cancel();
      session_.reset();
      active_.reset();
      handlers_.on_fatal(error);
    }));
  }

  std::optional<net::Dialer::Target> controller_target() const {
    const std::optional<NodeId> leader = raft_->leader();
    const std::map<NodeId, Address>& voters = raft_->voter_addresses();
    const auto voter = leader ? voters.find(*leader) : voters.end();
    if (voter == voters.end()) return std::nullopt;
    Address address = *leader == self_.node ? server_.address() : voter->second;
    if (config::is_wildcard(address.host)) address.host = address.host == "::" ? "::1" : "127.0.0.1";
    return net::Dialer::Target{.node = *leader, .address = std::move(address), .service = net::Service::controller};
  }

  // A batch of commits is published at its last entry, or at the end of the turn if that one is Raft's own.
  void advance_to(raft::Index index) {
    applied_ = index;
    if (index >= raft_->commit_index()) return publish();
    publish_later_.request();
  }

  void publish() {
    if (failed_ || std::exchange(published_, applied_) == applied_) return;
    metadata::Changes changes = std::exchange(changes_, {});
    const metadata::Broker* registered = image_.broker(self_.node);
    const bool ours = registered && registered->incarnation == self_.incarnation;
    if (current() && !registered) {
      return on_fatal({.code = ErrorCode::broker_id_not_registered,
                       .cause = fmt::format("broker {} was unregistered while it was cut off", self_.node),
                       .fix = "start it again, if it is to join again"});
    }
    if (current() && !ours) {
      return on_fatal({.code = ErrorCode::duplicate_broker_registration,
                       .cause = fmt::format("another process has registered as broker {}", self_.node),
                       .fix = "give each broker a node.id of its own"});
    }
    if (ours && !std::exchange(broker_epoch_, registered->epoch)) changes = {.everything = true};

    if (!changes.empty()) handlers_.on_change(changes);
    if (session_) session_->on_change(changes, applied_);
    if (stop_timer_.pending() && ours && registered->fenced && registered->stopping) retire();
  }

  bool has_quorum() const { return session_->has_controller() && raft_->hears_leader(); }

  // Gives up at the limit, or after two looks in a row that found nobody to hand over to.
  void await_hand_over(Instant limit, bool had_quorum) {
    stop_timer_.after(hand_over_patience, [this, limit, had_quorum] {
      if (runtime_.clock.now() < limit && (had_quorum || has_quorum())) return await_hand_over(limit, has_quorum());
      runtime_.logger.info("stopping without a hand-over: no controller has answered");
      retire();
    });
  }

  void retire() {
    stop_timer_.cancel();
    if (failed_) return;
    raft_->retire(std::exchange(on_stopped_, nullptr));
  }

  Runtime runtime_;
  config::BrokerConfig config_;
  net::Identity& self_;
  net::PeerServer& server_;
  Handlers handlers_;

  metadata::Image image_;
  metadata::Changes changes_;  // Since `published_`.
  raft::Index applied_{};
  raft::Index published_{};
  Deferred publish_later_;
  std::optional<BrokerEpoch> broker_epoch_;
  std::optional<NodeId> predecessor_;  // The last other leader.
  bool predecessor_ended_ = false;

  std::unique_ptr<raft::Node> raft_;
  BrokerLinks links_;
  std::optional<ActiveController> active_;
  std::optional<BrokerSession> session_;

  Timer stop_timer_;  // Pending during a hand-over.
  Callback<> on_stopped_;
  bool failed_ = false;
  Lifetime lifetime_;
};

}  // namespace

Result<std::unique_ptr<ControlPlane>> ControlPlane::open(Runtime runtime, const config::BrokerConfig& config,
                                                         net::Identity& self, net::PeerServer& server,
                                                         BrokerStart start, Handlers handlers) {
  auto plane = std::make_unique<RaftControlPlane>(runtime, config, self, server, std::move(handlers));
  KLOG_TRY(plane->start(std::move(start)));
  return plane;
}

}  // namespace klog::controller
