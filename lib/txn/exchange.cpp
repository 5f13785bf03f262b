#include "txn/exchange.h"

#include "protocol/codec.h"

namespace klog::txn {
namespace {

// Above all that the other end waits for by its own clock.
constexpr Duration call_timeout = 10s;

Outcomes unanswered(const Errand& errand) {
  return Outcomes(std::visit([](const auto& each) { return each.partitions.size(); }, errand),
                  ErrorCode::network_exception);
}

}  // namespace

// The open calls to one run of one broker.
class Exchange::Line {
 public:
  Line(Runtime runtime, const net::Identity& self, const metadata::Broker& broker)
      : run{broker.epoch},
        clock_{runtime.clock},
        timer_{runtime.clock},
        dialer_{runtime,
                self,
                {.node = broker.id, .address = broker.peer_address, .service = net::Service::transactions},
                {.on_up =
                     [this] {
                       for (const auto& [number, call] : open_) dialer_.send(call.message);
                     },
                 .on_message = [this](const Bytes& message) { receive(message); },
                 .on_down = [this](const Error&) { fail_all(); }}} {}

  void send(Errand errand, Callback<Outcomes> done) {
    Open& call = open_[next_number_] = {
        .deadline = clock_.now() + call_timeout, .outcomes = unanswered(errand), .done = std::move(done)};
    call.message = protocol::encode_own(Call{next_number_++, std::move(errand)});
    dialer_.send(call.message);
    if (!timer_.pending()) watch_oldest();
  }

  void fail_all() {
    for (auto& [number, call] : std::exchange(open_, {})) call.done(std::move(call.outcomes));
  }

  const BrokerEpoch run;

 private:
  struct Open {
    Instant deadline;
    Payload message;
    Outcomes outcomes;
    Callback<Outcomes> done;
  };

  void receive(const Bytes& message) {
    Result<Answer> answer = protocol::decode_own<Answer>(message);
    const auto found = answer ? open_.find(answer->number) : open_.end();
    if (found == open_.end() || found->second.outcomes.size() != answer->outcomes.size()) return start_over();
    open_.extract(found).mapped().done(std::move(answer->outcomes));
  }

  void watch_oldest() {
    if (open_.empty()) return;
    const Instant deadline = open_.begin()->second.deadline;
    if (deadline <= clock_.now()) return start_over();
    timer_.at(deadline, [this] { watch_oldest(); });
  }

  void start_over() {
    dialer_.redial();
    fail_all();
  }

  Clock& clock_;
  std::map<std::int64_t, Open> open_;
  std::int64_t next_number_ = 0;
  Timer timer_;
  net::Dialer dialer_;
};

Exchange::Exchange(Runtime runtime, const net::Identity& self, net::PeerServer& peers,
                   const controller::ControlPlane& control, Server server)
    : runtime_{runtime}, self_{self}, control_{control}, server_{std::move(server)} {
  peers.serve(net::Service::transactions,
              lifetime_.guard([this](std::unique_ptr<net::Link> link) { accept(std::move(link)); }));
}

void Exchange::send(NodeId node, Errand errand, Callback<Outcomes> done) {
  auto later = [&clock = runtime_.clock, done = lifetime_.guard(std::move(done))](Outcomes outcomes) mutable {
    clock.defer([done = std::move(done), outcomes = std::move(outcomes)]() mutable { done(std::move(outcomes)); });
  };
  if (node == self_.node) return server_(std::move(errand), std::move(later));
  const metadata::Broker* broker = control_.image().broker(node);
  if (broker == nullptr || broker->fenced) return later(unanswered(errand));
  std::shared_ptr<Line>& line = lines_[node];
  if (!line) line = std::make_shared<Line>(runtime_, self_, *broker);
  line->send(std::move(errand), std::move(later));
}

void Exchange::follow(const metadata::Changes& changes) {
  if (!changes.everything && changes.brokers.empty()) return;
  std::erase_if(lines_, [this](const auto& entry) {
    const metadata::Broker* broker = control_.image().broker(entry.first);
    if (broker != nullptr && !broker->fenced && broker->epoch == entry.second->run) return false;
    entry.second->fail_all();
    return true;
  });
}

void Exchange::accept(std::unique_ptr<net::Link> link) {
  const NodeId caller = link->peer().node;
  link->start({.on_message = [this, caller](const Bytes& message) { serve(caller, message); },
               .on_close = [this, caller](const Error&) { callers_.erase(caller); }});
  callers_[caller] = std::move(link);
}

void Exchange::serve(NodeId caller, const Bytes& message) {
  Result<Call> call = protocol::decode_own<Call>(message);
  if (!call) {
    runtime_.logger.warn("dropping the transactions link of node {}: {}", caller, call.error());
    callers_.erase(caller);
    return;
  }
  server_(std::move(call->errand),
          [link = std::weak_ptr{callers_.at(caller)}, number = call->number](Outcomes outcomes) {
            if (const auto open = link.lock()) open->send(protocol::encode_own(Answer{number, std::move(outcomes)}));
          });
}

}  // namespace klog::txn
