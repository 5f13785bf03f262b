#include "client/operation.h"

#include "client/errors.h"

namespace klog::client {

Operation::Operation(Runtime runtime, const Settings& settings, Brokers& brokers, Callback<Error> on_failure)
    : runtime_{runtime},
      settings_{settings},
      brokers_{brokers},
      on_failure_{std::move(on_failure)},
      deadline_{runtime.clock},
      pause_{runtime.clock} {
  deadline_.after(settings.timeout,
                  [this] { fail(gave_up(settings_.timeout, last_error_.value_or(brokers_.silence()))); });
}

void Operation::run(Step step) {
  step_ = std::make_shared<Step>(std::move(step));
  may_have_acted_ = false;
  backoff_.reset();
  attempt();
}

void Operation::attempt() {
  attempt_.cancel();
  pause_.cancel();
  const std::shared_ptr<Step> step = step_;  // It may replace itself.
  (*step)(*this);
}

void Operation::retry(Error why) {
  using enum ErrorCode;
  may_have_acted_ |= why.code == network_exception || why.code == request_timed_out || why.code == not_controller;
  last_error_ = std::move(why);
  attempt_.cancel();
  brokers_.prefer_another();
  pause_.after(backoff_.next(settings_, runtime_.random), [this] { attempt(); });
}

// A broker that is silent for 3 s has probably been replaced. It may also be slow, so each attempt gets twice as long.
void Operation::retry_if_silent() {
  pause_.after(patience_, [this] {
    patience_ = std::min(2 * patience_, forever);
    attempt();
  });
}

void Operation::setback(Error error) {
  is_retriable(error.code) && !brokers_.hopeless() ? retry(std::move(error)) : fail(std::move(error));
}

void Operation::refuse(Error error) {
  pause_.after({}, [this, error = std::move(error)] { fail(error); });
}

void Operation::fail(Error error) {
  if (is_settling_) return retry(std::move(error));
  Callback<Error> on_failure = std::exchange(on_failure_, {});
  end();
  on_failure(std::move(error));
}

void Operation::end() {
  on_failure_ = {};
  attempt_.cancel();
  pause_.cancel();
  deadline_.cancel();
}

void Operation::settle_for(Duration patience, Callback<> finish) {
  is_settling_ = true;
  deadline_.after(patience, std::move(finish));
}

void Operation::fetch_metadata(const std::optional<std::vector<std::string>>& topics, Callback<Brokers::Answer> then) {
  for (const std::string& name : topics.value_or(std::vector<std::string>{})) {
    if (name.size() > max_wire_name) return refuse(refusal(ErrorCode::invalid_topic_exception, topic_subject(name)));
  }
  brokers_.fetch_metadata(topics, false, attempt_.guard([this, then = std::move(then)](auto answer) mutable {
    answer ? then(*std::move(answer)) : setback(answer.error());
  }));
}

}  // namespace klog::client
