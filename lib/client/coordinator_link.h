#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/brokers.h"
#include "protocol/messages/find_coordinator.h"

namespace klog::client {

// A client's own connection to the coordinator of a group or of a transactional id, wherever that moves.
// Threads: the loop only. Callbacks never run inside a call, and must not destroy this.
class CoordinatorLink {
 public:
  // The settings must outlive this.
  CoordinatorLink(Runtime runtime, const Settings& settings, protocol::CoordinatorType type, std::string key);

  // One attempt, which also fails if no coordinator is found. Requests are answered in order.
  template <class Request>
  void call(Request request, Terms terms, Callback<Result<typename Request::Response>> done) {
    submit([this, request = std::move(request), terms, done = std::move(done)](Result<Channel*> channel) mutable {
      if (!channel) return done(fail(channel.error()));
      ++unanswered_;
      (*channel)->call(std::move(request), terms, [this, done = std::move(done)](auto answer) mutable {
        if (--unanswered_ == 0) impatience_.cancel();
        done(std::move(answer));
      });
    });
  }

  // Whether to try again after `error`, which has been failing since `since`; if not, the error to end with.
  // The coordinator is looked for again where that may help.
  Status bear(const Error& error, Instant since);
  // Fails the requests that are under way, so that the next one does not wait behind them.
  void hang_up();
  // Words for a code in an answer about the group or the transactional id.
  Error refused(ErrorCode code) const;
  Brokers& brokers() { return brokers_; }

 private:
  using Errand = Callback<Result<Channel*>>;

  void submit(Errand errand);
  void look();
  void finish_looking(const Result<Address>& found);
  void stay_alert();

  Runtime runtime_;
  const Settings& settings_;
  protocol::CoordinatorType type_;
  std::string key_;
  Brokers brokers_;
  std::map<Address, Channel> channels_;
  Channel* coordinator_ = nullptr;
  bool doubted_ = true;
  std::vector<Errand> errands_;  // They wait for the search that is under way.
  std::size_t unanswered_ = 0;
  Timer impatience_;
};

}  // namespace klog::client
