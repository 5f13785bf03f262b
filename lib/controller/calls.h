#pragma once

#include <map>
#include <optional>

#include "controller/messages.h"
#include "runtime/runtime.h"

namespace klog::controller {

// A broker's open calls to the controller. Each is sent once on every link until it is answered, and completes when the
// broker has replayed what the answer reflects.
// Threads: the loop only.
class Calls {
 public:
  explicit Calls(Runtime runtime) : runtime_{runtime} {}

  void add(Request request, Duration timeout, Callback<Result<Response>> done);
  // Hands over, oldest first, the calls that are unanswered and have not gone over the present link.
  void send(const metadata::Broker& self, Callback<Call> send);
  void link_lost() { next_to_send_ = 0; }

  void receive(Answer answer);
  // Completes the calls whose answers need no entry after `applied`.
  void complete(raft::Index applied);

 private:
  struct Open {
    Open(Clock& clock, Request request, Callback<Result<Response>> done)
        : request{std::move(request)}, done{std::move(done)}, deadline{clock} {}

    Request request;
    Callback<Result<Response>> done;
    Timer deadline;
    bool answered = false;
  };

  void finish(std::int64_t id, Result<Response> result);

  Runtime runtime_;
  std::map<std::int64_t, Open> open_;
  std::multimap<raft::Index, Answer> answers_;
  std::int64_t next_id_ = 0;
  std::int64_t next_to_send_ = 0;
  Lifetime lifetime_;
};

}  // namespace klog::controller
