#include "client/errors.h"

#include "base/strings.h"
#include "base/units.h"

namespace klog::client {
namespace {

struct Wording {
  std::string_view cause;  // Follows the subject.
  std::string_view fix;
};

Wording wording_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case unknown_topic_or_partition:
    case unknown_topic_id:
      return {"does not exist", "see `klog topics list`, or make it with `klog topics create`"};
    case topic_already_exists:
      return {"already exists"};
    case invalid_topic_exception:
      return {"has an invalid name, or is internal", "use up to 249 letters, digits, '.', '_' and '-'"};
    case leader_not_available:
      return {"has no leader", "start a broker that holds an in-sync replica, and a majority of the controllers"};
    case not_leader_or_follower:
    case fenced_leader_epoch:
    case unknown_leader_epoch:
      return {"is changing its leader"};
    case not_enough_replicas:
    case not_enough_replicas_after_append:
      return {"has fewer in-sync replicas than min.insync.replicas", "start the brokers that are down"};
    case message_too_large:
      return {"refuses a record as too large", "raise the topic's max.message.bytes"};
    case topic_authorization_failed:
    case group_authorization_failed:
    case cluster_authorization_failed:
      return {"is closed to this client", "ask for an ACL that allows it"};
    default:
      return {"got an error"};
  }
}

Wording transaction_wording_of(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case producer_fenced:
      return {"was taken over by another producer, or by `klog txns abort`", "run one producer at a time for each id"};
    case invalid_producer_id_mapping:
      return {"has expired, or was taken over by another producer", "start the producer again"};
    case invalid_transaction_timeout:
      return {"asks for too long a timeout", "lower transaction.timeout.ms to the brokers' transaction.max.timeout.ms"};
    case transactional_id_not_found:
      return {"does not exist", "see `klog txns list`"};
    case transactional_id_authorization_failed:
      return wording_of(cluster_authorization_failed);
    case concurrent_transactions:
      return {"is still ending its last transaction", "start the brokers that hold its partitions"};
    case coordinator_not_available:
    case coordinator_load_in_progress:
    case not_coordinator:
      return {"has no coordinator", "start the brokers that hold __transaction_state"};
    case invalid_txn_state:
    case transaction_abortable:
      return {"has lost its transaction", "abort it, and write its records again"};
    default:
      return {"got an error"};
  }
}

}  // namespace

Error refusal(ErrorCode code, std::string_view subject, const std::optional<std::string>& words) {
  const Wording wording = wording_of(code);
  if (!words || words->empty()) {
    return {code, fmt::format("{} {} ({})", subject, wording.cause, code), std::string{wording.fix}};
  }
  std::string_view said = trim(*words);
  if (said.ends_with('.')) said.remove_suffix(1);
  const bool has_fix = said.contains("; ");  // As a klog broker's words do.
  const std::string prefix = said.contains(subject) ? "" : fmt::format("{}: ", subject);
  return {code, fmt::format("{}{} ({})", prefix, printable(said), code), std::string{has_fix ? "" : wording.fix}};
}

Error transaction_refusal(ErrorCode code, std::string_view transactional_id) {
  const Wording wording = transaction_wording_of(code);
  return {code, fmt::format("transactional id {} {} ({})", quote(transactional_id), wording.cause, code),
          std::string{wording.fix}};
}

Error unanswered(std::string_view subject) {
  return {ErrorCode::corrupt_message, fmt::format("the broker's answer says nothing of {}", subject)};
}

Error gave_up(Duration after, const Error& last) {
  const std::string cause = last.cause.empty() ? name_of(last.code) : last.cause;
  return {last.code, fmt::format("gave up after {}: {}", format_duration(after), cause), last.fix};
}

std::string topic_subject(std::string_view topic) { return "topic " + quote(topic); }

std::string partition_subject(const TopicPartition& partition) {
  return fmt::format("partition {} of {}", partition.partition, topic_subject(partition.topic));
}

Error no_such_partition(const TopicPartition& partition, std::size_t count) {
  return {ErrorCode::unknown_topic_or_partition,
          fmt::format("{} has no partition {}", topic_subject(partition.topic), partition.partition),
          count == 1 ? "its only partition is 0" : fmt::format("its partitions are 0 to {}", count - 1)};
}

}  // namespace klog::client
