#include "broker/witness.h"

#include "base/strings.h"
#include "broker/reply.h"
#include "protocol/messages/metadata.h"

namespace klog::broker {
namespace {

// For the many responses that have no room for words.
std::string usual_cause(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case unknown_topic_or_partition:
    case unknown_topic_id:
      return "this broker knows no such topic or partition";
    case offset_out_of_range:
      return "the log does not hold that offset; the client's auto.offset.reset decides what follows";
    case leader_not_available:
      return "it has no leader at the moment";
    case not_leader_or_follower:
      return "this broker is not its leader, so the client must look again";
    case fenced_leader_epoch:
      return "its leader has changed since the client last looked";
    case unknown_leader_epoch:
      return "this broker has yet to hear of its latest election";
    case request_timed_out:
      return "the other nodes did not confirm it in time";
    case not_enough_replicas_after_append:
      return "the ISR fell below min.insync.replicas while the batch waited";
    case not_coordinator:
      return "this broker is not its coordinator, so the client must look again";
    case coordinator_not_available:
      return "its coordinator's partition has no leader, or too few replicas in sync";
    case unknown_member_id:
      return "it is not a member, or no longer one, and must join again";
    case illegal_generation:
    case stale_member_epoch:
    case fenced_member_epoch:
      return "the group has rebalanced since it last joined";
    case fenced_instance_id:
      return "another consumer has taken its group.instance.id";
    case inconsistent_group_protocol:
      return "it has no assignor or protocol in common with the members";
    case unstable_offset_commit:
      return "an open transaction has offsets for it";
    case producer_fenced:
    case invalid_producer_epoch:
      return "a newer producer has its id, or its transaction timed out";
    case invalid_transaction_timeout:
      return "its transaction.timeout.ms is above transaction.max.timeout.ms";
    case topic_authorization_failed:
    case group_authorization_failed:
    case cluster_authorization_failed:
    case transactional_id_authorization_failed:
      return "no ACL allows it";
    default:
      break;
  }
  std::string words = to_lower(name_of(code));
  std::ranges::replace(words, '_', ' ');
  return words;
}

std::string subject_of(const Event& event, const std::optional<std::string>& transactional_id) {
  std::string words;
  if (event.topic) words = " for topic " + quote(*event.topic);
  if (event.topic && event.partition) words += fmt::format(" partition {}", *event.partition);
  if (event.group) words += " in group " + quote(*event.group);
  if (transactional_id) words += " as " + quote(*transactional_id);
  return words;
}

}  // namespace

std::string Witness::cause_of(const protocol::ErrorSite& site) const {
  std::string words{site.words};
  if (words.empty() && explanation_ && explanation_->code == site.error) words = explanation_->cause;
  return words.empty() ? usual_cause(site.error) : printable(words.substr(0, longest_name_in_event));
}

bool Witness::has_lasted(const std::string& refusal) {
  if (std::exchange(last_refusal_, refusal) != refusal) refused_since_ = clock_.now();
  return clock_.now() - refused_since_ >= 1s;
}

void Witness::tell(const Caller& caller, const protocol::Api& api, const protocol::ErrorSite& site) {
  if (caller.client_id == probe_client_id) return;
  const bool is_fenced = site.error == ErrorCode::producer_fenced || site.error == ErrorCode::invalid_producer_epoch;
  Event event{.type = is_fenced ? EventType::producer_fenced : EventType::request_refused, .partition = site.partition};
  if (!site.topic.empty()) event.topic = site.topic;
  if (const metadata::Topic* topic = site.topic_id ? image_.topic(site.topic_id) : nullptr) event.topic = topic->name;
  if (const std::string group = site.group.empty() ? group_.value_or("") : std::string{site.group}; !group.empty())
    event.group = group;

  const std::string cause = cause_of(site);
  event.repeat_key = fmt::format("{} from client {}{} is refused with {}", api.name, quote(caller.client_id),
                                 subject_of(event, transactional_id_), site.error);
  // Clients ask whether a topic exists before they create it, or wait a moment for one that is being created.
  if (api.key == protocol::MetadataRequest::api.key && !has_lasted(event.repeat_key)) return;
  event.message = fmt::format("{}: {}", event.repeat_key, cause);
  event.add("request", api.name);
  event.add("error", site.error);
  event.add("cause", cause);
  event.add("client_id", caller.client_id);
  event.add("host", caller.host);
  event.add("principal", caller.principal);
  if (transactional_id_) event.add("transactional_id", *transactional_id_);
  sink_.take(std::move(event));
}

}  // namespace klog::broker
