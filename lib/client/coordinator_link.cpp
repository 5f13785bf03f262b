#include "client/coordinator_link.h"

#include "base/strings.h"
#include "client/errors.h"

namespace klog::client {
namespace {

// A coordinator may rightly hold a join for minutes, so silence is no fault. It is a reason to look for a successor.
constexpr Duration look_for_successor_after = 1s;

std::string_view group_fix_for(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case inconsistent_group_protocol:
      return "offer an assignor that its members have; if they speak KIP-848 (see `klog groups describe`), choose "
             "another group";
    case unstable_offset_commit:
      return "an open transaction holds offsets for it; see `klog txns list --open`";
    case invalid_session_timeout:
      return "set session.timeout.ms between the broker's group.min.session.timeout.ms and "
             "group.max.session.timeout.ms";
    case fenced_instance_id:
      return "another consumer has taken this group.instance.id, so give each its own";
    case group_max_size_reached:
      return "stop a member, or raise the broker's group.max.size";
    case group_authorization_failed:
    case topic_authorization_failed:
      return "ask for an ACL that allows it";
    case coordinator_not_available:
      return "start the brokers that hold __consumer_offsets";
    default:
      return {};
  }
}

}  // namespace

CoordinatorLink::CoordinatorLink(Runtime runtime, const Settings& settings, protocol::CoordinatorType type,
                                 std::string key)
    : runtime_{runtime},
      settings_{settings},
      type_{type},
      key_{std::move(key)},
      brokers_{runtime, settings},
      impatience_{runtime.clock} {}

void CoordinatorLink::submit(Errand errand) {
  if (!impatience_.pending()) stay_alert();
  if (!doubted_) return errand(coordinator_);
  errands_.push_back(std::move(errand));
  if (errands_.size() == 1) look();
}

void CoordinatorLink::stay_alert() {
  impatience_.after(look_for_successor_after, [this] {
    if (unanswered_ == 0 && errands_.empty()) return;
    stay_alert();
    look();
  });
}

void CoordinatorLink::look() {
  using protocol::FindCoordinatorRequest, protocol::FindCoordinatorResponse;
  const auto on_answer = [this](const Result<FindCoordinatorResponse>& answer) {
    if (!answer) return finish_looking(fail(answer.error()));
    if (answer->error != ErrorCode::none) return finish_looking(fail(refused(answer->error)));
    finish_looking(brokers_.address_for(answer->host, answer->port));
  };
  brokers_.fetch_metadata(std::vector<std::string>{}, false, [this, on_answer](const Result<Brokers::Answer>& live) {
    if (!live) return finish_looking(fail(live.error()));
    // Version 0 knows only groups, and those after 3 only add asking about several keys.
    const Terms terms{.min_version = type_ != protocol::CoordinatorType::group, .max_version = 3};
    live->from->call(FindCoordinatorRequest{key_, type_}, terms, on_answer);
  });
}

void CoordinatorLink::finish_looking(const Result<Address>& found) {
  brokers_.prefer_another();  // The one that answered may be cut off from the rest.
  if (found) {
    Channel* next = &channels_.try_emplace(*found, runtime_, settings_, *found, [] {}).first->second;
    if (coordinator_ && coordinator_ != next) coordinator_->close("another broker is the coordinator now");
    coordinator_ = next;
    doubted_ = false;
  }
  for (Errand& errand : std::exchange(errands_, {})) found ? errand(coordinator_) : errand(fail(found.error()));
  if (!impatience_.pending()) stay_alert();
}

Status CoordinatorLink::bear(const Error& error, Instant since) {
  if (!is_retriable(error.code) || brokers_.hopeless()) return fail(error);
  doubted_ |= error.code != ErrorCode::coordinator_load_in_progress &&
              error.code != ErrorCode::unstable_offset_commit && error.code != ErrorCode::concurrent_transactions;
  if (runtime_.clock.now() - since >= settings_.timeout) return fail(gave_up(settings_.timeout, error));
  return {};
}

void CoordinatorLink::hang_up() {
  if (coordinator_ && unanswered_ > 0) coordinator_->close("the member is leaving");
}

Error CoordinatorLink::refused(ErrorCode code) const {
  if (type_ == protocol::CoordinatorType::transaction) return transaction_refusal(code, key_);
  const std::string_view what = is_retriable(code) ? "cannot be served at the moment" : "refuses this consumer";
  return {code, fmt::format("group {} {} ({})", quote(key_), what, code), std::string{group_fix_for(code)}};
}

}  // namespace klog::client
