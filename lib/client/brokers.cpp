#include "client/brokers.h"

#include <algorithm>

#include <fmt/ranges.h>

namespace klog::client {
namespace {

// A broker that takes longer than this may still answer, but the next one is asked too.
constexpr Duration ask_another_after = 200ms;
// Older versions cannot keep the broker from creating a topic.
constexpr Terms metadata_terms{.min_version = 4};

}  // namespace

struct Brokers::Round {
  protocol::MetadataRequest request;
  Callback<Result<Answer>> done;  // Empty once called.
  std::deque<Address> unasked;
  std::size_t pending = 0;
  std::map<Address, Error> failures;
  std::optional<Timer> impatience;
};

Brokers::Brokers(Runtime runtime, const Settings& settings, Callback<> on_slow)
    : runtime_{runtime}, settings_{settings}, on_slow_{std::move(on_slow)} {}

Channel& Brokers::channel(const Address& address, Lane lane) {
  return channels_.try_emplace({address, lane}, runtime_, settings_, address, [this] { on_slow_(); }).first->second;
}

void Brokers::distrust(NodeId node) {
  if (!knows(node)) return;
  for (const Lane lane : {Lane::records, Lane::questions}) channel(node, lane).distrust();
}

std::vector<Address> Brokers::candidates() const {
  std::vector<Address> all = settings_.bootstrap;
  for (const auto& [node, address] : addresses_) {
    if (std::ranges::find(all, address) == all.end()) all.push_back(address);
  }
  return all;
}

Error Brokers::silence() const {
  if (!addresses_.empty()) return {ErrorCode::request_timed_out, "the cluster has not answered"};
  return {ErrorCode::cluster_unreachable, fmt::format("no answer from {}", fmt::join(settings_.bootstrap, ", ")),
          "check that these are brokers' client listeners"};
}

void Brokers::fetch_metadata(const std::optional<std::vector<std::string>>& topics, bool create,
                             Callback<Result<Answer>> done) {
  const auto round = std::make_shared<Round>();
  round->request.allow_auto_topic_creation = create;
  if (topics) {
    round->request.topics.emplace();
    for (const std::string& name : *topics) round->request.topics->push_back({.name = name});
  }
  round->done = std::move(done);
  round->impatience.emplace(runtime_.clock);
  const std::vector<Address> all = candidates();
  for (std::size_t i = 0; i < all.size(); ++i) round->unasked.push_back(all[(preferred_ + i) % all.size()]);
  if (all.empty()) return runtime_.clock.defer(lifetime_.guard([this, round] { give_up(*round); }));
  ask_next(round);
}

void Brokers::ask_next(const std::shared_ptr<Round>& round) {
  round->impatience->after(ask_another_after, lifetime_.guard([this, weak = std::weak_ptr{round}] {
    const std::shared_ptr<Round> waiting = weak.lock();
    if (waiting->unasked.empty()) {  // A silent broker must not keep us from one that has come back meanwhile.
      for (const auto& [address, error] : std::exchange(waiting->failures, {})) waiting->unasked.push_back(address);
    }
    ask_next(waiting);
  }));
  if (round->unasked.empty()) return;

  const Address address = std::move(round->unasked.front());
  round->unasked.pop_front();
  ++round->pending;
  const auto on_answer = [this, round, address](Result<protocol::MetadataResponse> answer) {
    --round->pending;
    if (!round->done) return;
    if (answer && answer->brokers.empty()) {
      answer = fail(ErrorCode::leader_not_available, fmt::format("{}: it knows of no live broker", address));
    }
    if (answer) return accept(*round, address, *std::move(answer));
    round->failures[address] = answer.error();
    if (!round->unasked.empty()) return ask_next(round);
    if (round->pending == 0) give_up(*round);
  };
  channel(address, Lane::questions).call(round->request, metadata_terms, on_answer);
}

Address Brokers::address_for(const std::string& host, std::int32_t port) const {
  return {settings_.broker_host.empty() ? host : settings_.broker_host, static_cast<std::uint16_t>(port)};
}

void Brokers::accept(Round& round, const Address& from, protocol::MetadataResponse metadata) {
  for (const auto& broker : metadata.brokers) addresses_[broker.node_id] = address_for(broker.host, broker.port);
  const std::vector<Address> all = candidates();
  preferred_ = static_cast<std::size_t>(std::ranges::find(all, from) - all.begin());
  hopeless_ = false;
  round.impatience.reset();
  std::exchange(round.done, {})(Answer{std::move(metadata), &channel(from, Lane::questions)});
}

void Brokers::give_up(Round& round) {
  round.impatience.reset();
  for (const auto& [address, error] : round.failures) {
    if (!is_lockout(error.code)) continue;
    hopeless_ = true;
    return std::exchange(round.done, {})(fail(error));
  }
  hopeless_ = addresses_.empty() && !settings_.awaits_first_contact;
  std::string reasons;
  for (const auto& [address, error] : round.failures) {
    reasons += fmt::format("{}{}", reasons.empty() ? "" : ", ", error.cause);
    if (error.code != ErrorCode::connection_refused && error.code != ErrorCode::unsupported_version) hopeless_ = false;
  }
  std::exchange(round.done,
                {})(fail(ErrorCode::cluster_unreachable, fmt::format("no broker can be reached ({})", reasons),
                         "check the addresses; `klog dev-cluster -d` starts a cluster, and `klog dev-cluster start "
                         "--all` its dead brokers"));
}

}  // namespace klog::client
