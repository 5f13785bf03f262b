#include "sim/cluster/transaction_writer.h"

#include "protocol/messages/offset_fetch.h"

namespace klog::sim {
namespace {

using Fate = TransactionLedger::Fate;

client::Settings transactional_settings(SimCluster& cluster, const std::string& name) {
  client::Settings settings = cluster.client_settings();
  settings.client_id = name;
  settings.transactional_id = name;
  settings.transaction_timeout = cluster.world().between(2s, 8s);
  settings.linger = cluster.world().between(0ms, 5ms);
  settings.request_timeout = cluster.world().between(2s, 5s);
  settings.timeout = settings.delivery_timeout = cluster.world().between(6s, 20s);
  settings.auto_create_topics = false;
  return settings;
}

}  // namespace

TransactionWriter::TransactionWriter(SimCluster& cluster, TransactionLedger& ledger, Straggler& straggler,
                                     const std::string& name)
    : cluster_{cluster},
      ledger_{ledger},
      straggler_{straggler},
      name_{name},
      runtime_{cluster.world().host(name).runtime()},
      settings_{transactional_settings(cluster, name)},
      group_{runtime_, settings_, protocol::CoordinatorType::group, name},
      timer_{runtime_.clock},
      zombie_timer_{runtime_.clock} {
  restart();
}

void TransactionWriter::after(Duration longest, Callback<> action) {
  timer_.after(cluster_.world().between(0s, longest), std::move(action));
}

void TransactionWriter::restart() {
  producer_ = std::make_unique<Producer>(runtime_, settings_, [](const client::Delivery&) {});
  producer_->init([this](const Status& started) { started ? fetch_offset() : after(200ms, [this] { restart(); }); });
}

void TransactionWriter::fetch_offset() {
  const protocol::OffsetFetchRequest request{
      .group_id = name_,
      .topics = {{{.name = std::string{topic}, .partition_indexes = {PartitionId{0}}}}},
      .require_stable = true};
  group_.call(request, {7, 7}, [this](const Result<protocol::OffsetFetchResponse>& answer) {
    ErrorCode error = answer ? answer->error : answer.error().code;
    if (error == ErrorCode::none) error = answer->topics.at(0).partitions.at(0).error;
    if (error != ErrorCode::none) {
      std::ignore = group_.bear({.code = error}, runtime_.clock.now());
      return after(200ms, [this] { fetch_offset(); });
    }
    ledger_.note_offset(name_, answer->topics[0].partitions[0].committed_offset);
    resting_ = has_finished_;
    if (!resting_) begin();
  });
}

void TransactionWriter::begin() {
  if (!producer_->begin()) return after(50ms, [this] { restart(); });
  const auto records = static_cast<int>(runtime_.random.between(1, 6));
  send(ledger_.begin(name_, records), records);
}

void TransactionWriter::send(std::int64_t number, int left) {
  if (left == 0) {
    producer_->send_offsets({.group_id = name_}, {{{std::string{topic}, PartitionId{0}}, Offset{number}}},
                            [](const Status&) {});
    const bool dawdles = restless_ && runtime_.random.one_in(100);
    return after(dawdles ? Duration{10s} : 20ms, [this, number] { conclude(number); });
  }
  const std::string key = fmt::format("{}/{}", number, left);
  producer_->send(
      topic, {.key = key, .value = name_, .partition = static_cast<PartitionId>(runtime_.random.below(partitions))});
  after(runtime_.random.one_in(3) ? 100ms : 0ms, [this, number, left] { send(number, left - 1); });
}

void TransactionWriter::conclude(std::int64_t number) {
  if (restless_ && runtime_.random.one_in(6)) return abort();
  if (restless_ && runtime_.random.one_in(10)) {
    zombie_ = std::move(producer_);
    zombie_timer_.after(cluster_.world().between(0s, 30ms), [this, number] { commit(*zombie_, number, [](bool) {}); });
    return restart();
  }
  commit(*producer_, number, [this, is_last = !restless_](bool committed) {
    has_finished_ = committed && is_last;
    go_on();
  });
}

void TransactionWriter::commit(Producer& producer, std::int64_t number, Callback<bool> then) {
  ledger_.note(number, Fate::asked);
  producer.commit(
      [this, &producer, number, before = producer.writer(), then = std::move(then)](const Status& outcome) mutable {
        if (outcome) {
          ledger_.note(number, Fate::committed);
          echo(before, producer, true);
        } else if (outcome.error().code != ErrorCode::commit_outcome_unknown) {
          ledger_.note(number, Fate::refused);
        }
        then(outcome.has_value());
      });
}

void TransactionWriter::abort() {
  producer_->abort([this, before = producer_->writer()](const Status& outcome) {
    if (!outcome) return after(50ms, [this] { restart(); });
    echo(before, *producer_, false);
    go_on();
  });
}

// Under version 1 a late EndTxn may well end the next transaction, so only version 2 is held to this.
void TransactionWriter::echo(const client::TransactionWriter& before, const Producer& producer, bool committed) {
  if (before.version != client::TransactionVersion::v2 || before.epoch == producer.writer().epoch) return;
  if (runtime_.random.one_in(3)) straggler_.echo(name_, {before.id, before.epoch}, committed);
}

void TransactionWriter::go_on() {
  after(runtime_.random.one_in(2) ? 1ms : 500ms, [this] {
    if (producer_->state() == client::TransactionState::must_abort) return abort();
    if (producer_->state() != client::TransactionState::ready) return restart();
    has_finished_ || runtime_.random.one_in(3) ? fetch_offset() : begin();
  });
}

}  // namespace klog::sim
