#pragma once

#include <functional>
#include <memory>

#include "client/brokers.h"

namespace klog::client {

// One call of an admin client: steps that are each retried until they pass, all under one deadline.
// Threads: the loop only. The settings and the brokers must outlive it.
class Operation {
 public:
  using Step = std::function<void(Operation&)>;

  // `on_failure` gets the error that ends it, if one does.
  Operation(Runtime runtime, const Settings& settings, Brokers& brokers, Callback<Error> on_failure);

  const Settings& settings() const { return settings_; }
  Brokers& brokers() { return brokers_; }
  bool over() const { return !on_failure_; }

  // Makes this the step that is retried, and runs it.
  void run(Step step);
  // Runs the step again after a pause.
  void retry(Error why);
  // Runs the step again if it does not end soon. Only for steps that change nothing.
  void retry_if_silent();
  // Retries if that may help, and else fails.
  void setback(Error error);
  void fail(Error error);
  // The same, from a step that has not waited for anything yet.
  void refuse(Error error);
  // Stops all that is under way. The caller hands the result over by itself.
  void end();
  // From now on it cannot fail: after `patience` it ends with `finish` instead.
  void settle_for(Duration patience, Callback<> finish);
  // Whether a request of this step went unanswered or timed out, and so may have taken effect.
  bool may_have_acted() const { return may_have_acted_; }

  // The next three drop their callback if the step has ended or been retried since, and the last two see to failures.
  template <class T>
  Callback<T> guard(Callback<T> then) {
    return attempt_.guard(std::move(then));
  }
  void fetch_metadata(const std::optional<std::vector<std::string>>& topics, Callback<Brokers::Answer> then);
  // Of any broker that has just shown itself to be alive.
  template <class Request>
  void ask(Request request, Terms terms, Callback<typename Request::Response> then) {
    using Answer = Result<typename Request::Response>;
    Callback<Answer> on_answer = [this, then = std::move(then)](Answer answer) mutable {
      answer ? then(*std::move(answer)) : setback(answer.error());
    };
    fetch_metadata(std::vector<std::string>{}, [this, request = std::move(request), terms,
                                                on_answer = std::move(on_answer)](const Brokers::Answer& live) mutable {
      live.from->call(std::move(request), terms, guard(std::move(on_answer)));
    });
  }

 private:
  void attempt();

  Runtime runtime_;
  const Settings& settings_;
  Brokers& brokers_;
  Callback<Error> on_failure_;
  std::shared_ptr<Step> step_;
  std::optional<Error> last_error_;
  bool may_have_acted_ = false, is_settling_ = false;
  Duration patience_ = 3s;  // With silence.
  Backoff backoff_;
  Timer deadline_, pause_;
  Lifetime attempt_;
};

}  // namespace klog::client
