#include "sim/cluster/raw_member.h"

#include "protocol/framing.h"
#include "protocol/messages/consumer_group_heartbeat.h"
#include "protocol/messages/find_coordinator.h"
#include "protocol/messages/offset_commit.h"
#include "protocol/messages/offset_fetch.h"

namespace klog::sim {

Status GroupLedger::note_assigned(Generation epoch, PartitionId partition, const std::string& member) {
  const std::string& owner = owners_.try_emplace({epoch, partition}, member).first->second;
  if (owner == member) return {};
  return broken("partition {} went to both {} and {} in epoch {}", partition, owner, member, epoch);
}

Offset GroupLedger::begin_commit(PartitionId partition) {
  commits_.push_back({.partition = partition});
  return Offset{std::ssize(commits_) - 1};
}

void GroupLedger::note_acknowledged(Offset offset) {
  Commit& commit = commits_.at(static_cast<std::size_t>(raw(offset)));
  commit.precedes = Offset{std::ssize(commits_)};
  floors_[commit.partition] = std::max(floors_[commit.partition], offset);
}

Status GroupLedger::check_fetched(PartitionId partition, Offset fetched,
                                  const std::map<PartitionId, Offset>& floors) const {
  const auto index = static_cast<std::size_t>(raw(fetched));
  if (if_set(fetched) && (index >= commits_.size() || commits_[index].partition != partition)) {
    return broken("partition {} has offset {}, which nobody committed", partition, fetched);
  }
  const auto floor = floors.find(partition);
  if (floor == floors.end()) return {};
  if (if_set(fetched) && (!commits_[index].precedes || floor->second < *commits_[index].precedes)) return {};
  return broken("the commit of {} to partition {} was acknowledged, yet a fetch gave {}", floor->second, partition,
                fetched);
}

RawMember::RawMember(SimCluster& cluster, GroupLedger& ledger, const std::string& name)
    : cluster_{cluster}, ledger_{ledger}, runtime_{cluster.world().host(name).runtime()}, timer_{runtime_.clock} {
  become_new();
  start_over();
}

void RawMember::become_new() {
  id_ = Uuid::random(runtime_.random).to_string();
  epoch_ = {};
  owned_.clear();
}

void RawMember::start_over() {
  attempt_.cancel();
  timer_.after(cluster_.world().between(20ms, 200ms), [this] {
    const client::Settings settings = cluster_.client_settings();
    connect(runtime_.random.pick(settings.bootstrap), false);
  });
}

void RawMember::connect(const Address& address, bool is_coordinator) {
  attempt_.cancel();
  connection_.reset();
  timer_.after(1s, [this] { start_over(); });
  auto connected = [this, is_coordinator](Result<std::unique_ptr<Connection>> made) {
    if (!made) return start_over();
    connection_ = *std::move(made);
    connection_->start(
        {.on_frame = attempt_.guard([this](const Bytes& frame) { std::exchange(on_answer_, nullptr)(frame); }),
         .on_close = attempt_.guard([this](const Error&) { start_over(); })},
        1 << 20);
    if (is_coordinator) return heartbeat();
    call(protocol::FindCoordinatorRequest{.coordinator_keys = {std::string{GroupLedger::group}}},
         [this](const protocol::FindCoordinatorResponse& response) {
           const auto& found = response.coordinators.at(0);
           if (found.error != ErrorCode::none) return start_over();
           timer_.after(1ms, [this, id = found.node_id] { connect(cluster_.client_address(id), true); });
         });
  };
  runtime_.network.connect(address, attempt_.guard(std::move(connected)));
}

template <class Request>
void RawMember::call(const Request& request, Callback<const typename Request::Response&> done) {
  timer_.after(2s, [this] { start_over(); });
  on_answer_ = [done = std::move(done)](const Bytes& frame) mutable {
    done(protocol::decode_response<typename Request::Response>(frame, Request::api.max_version).value());
  };
  connection_->send(protocol::encode_request(request, Request::api.max_version, 0, "raw"));
}

void RawMember::heartbeat() {
  if (restless_ && runtime_.random.one_in(80)) become_new();
  const bool leaves = restless_ && runtime_.random.one_in(40);
  const Auditor& first = cluster_.partitions().front();
  protocol::ConsumerGroupHeartbeatRequest request{.group_id = std::string{GroupLedger::group},
                                                  .member_id = id_,
                                                  .member_epoch = leaves ? Generation{-1} : epoch_,
                                                  .rebalance_timeout_ms = 3000,
                                                  .subscribed_topic_regex = first.name().topic};
  request.topic_partitions.emplace();
  if (!owned_.empty()) request.topic_partitions->push_back({first.key().topic, owned_});
  if (leaves) become_new();
  call(request, [this, leaves](const protocol::ConsumerGroupHeartbeatResponse& response) {
    if (response.error == ErrorCode::unknown_member_id || response.error == ErrorCode::fenced_member_epoch) {
      epoch_ = {};
      owned_.clear();
    } else if (response.error != ErrorCode::none) {
      if (!is_retriable(response.error)) cluster_.check(broken("a heartbeat failed with {}", response.error));
      return start_over();
    } else if (!leaves) {
      epoch_ = response.member_epoch;
      const auto& topics = response.assignment.value().topic_partitions;  // The request was a full one.
      owned_ = topics.empty() ? std::vector<PartitionId>{} : topics.front().partitions;
      for (const PartitionId partition : owned_) cluster_.check(ledger_.note_assigned(epoch_, partition, id_));
    }
    fetch();
  });
}

void RawMember::fetch() {
  const protocol::OffsetFetchRequest request{.groups = {{.group_id = std::string{GroupLedger::group}}}};
  call(request, [this, floors = ledger_.floors()](const protocol::OffsetFetchResponse& response) {
    const auto& group = response.groups.at(0);
    if (group.error != ErrorCode::none) return start_over();
    std::map<PartitionId, Offset> fetched;
    for (const auto& [partition, floor] : floors) fetched[partition] = none_of<Offset>;
    for (const auto& topic : group.topics) {
      for (const auto& each : topic.partitions) fetched[each.partition_index] = each.committed_offset;
    }
    Status verdict;
    for (const auto& [partition, offset] : fetched) {
      if (verdict) verdict = ledger_.check_fetched(partition, offset, floors);
    }
    commit(verdict);
  });
}

// A coordinator that is deposed and does not know it may show stale offsets, as in Kafka, but it can commit nothing. So
// the verdict on a fetch counts once the commit that follows it is acknowledged.
void RawMember::commit(const Status& verdict) {
  const auto rest = [this] { timer_.after(cluster_.world().between(50ms, 500ms), [this] { heartbeat(); }); };
  if (owned_.empty()) return rest();
  const PartitionId partition = runtime_.random.pick(owned_);
  const Offset offset = ledger_.begin_commit(partition);
  const protocol::OffsetCommitRequest request{
      .group_id = std::string{GroupLedger::group},
      .generation_id_or_member_epoch = epoch_,
      .member_id = id_,
      .topics = {{.topic_id = cluster_.partitions().front().key().topic, .partitions = {{partition, offset}}}}};
  call(request, [this, offset, verdict, rest](const protocol::OffsetCommitResponse& response) {
    if (response.topics.at(0).partitions.at(0).error == ErrorCode::none) {
      ledger_.note_acknowledged(offset);
      cluster_.check(verdict);
      ++rounds_;
    }
    rest();
  });
}

}  // namespace klog::sim
