#include "group/happening.h"

#include "base/strings.h"
#include "base/units.h"

namespace klog::group {
namespace {

Event happening(const Turn& turn, EventType type, std::string_view what, std::string_view cause) {
  const std::string words = fmt::format("group {} {}, because {}", quote(turn.group), what, cause);
  return Event{.type = type, .message = words, .group = turn.group}.with("cause", cause);
}

void tell_of_deed(const Turn& turn, EventType type, std::string_view what, const Deed& deed) {
  std::string_view host = deed.client_host;
  if (host.starts_with('/')) host.remove_prefix(1);
  Event event = happening(turn, type, what, fmt::format("client {} {}", quote(deed.client_id), deed.words));
  turn.logger.info("{} (member {} on {})", event.message, quote(deed.member_id), printable(host));
  turn.logger.tell(
      std::move(event).with("client_id", deed.client_id).with("member_id", deed.member_id).with("host", host));
}

}  // namespace

std::string words_for_silence(Duration session_timeout) {
  return fmt::format("has sent no heartbeat within its session timeout of {} ms", to_millis(session_timeout));
}

std::string words_for_leaving(const std::optional<std::string>& reason, Duration stay, Duration poll_limit) {
  const std::string limit = fmt::format("its max.poll.interval.ms of {}", to_millis(poll_limit));
  if (reason && reason->contains("poll timeout"))
    return "has left, as it did not poll within " + limit;  // Java's words.
  if (reason && !reason->empty()) return "has left, saying " + quote(*reason);
  return stay < poll_limit ? "has left" : "has left: it was closed, or did not poll within " + limit;
}

void tell_of_rebalance(const Turn& turn, const Deed& cause) {
  tell_of_deed(turn, EventType::rebalance, "rebalances", cause);
}

void tell_of_rebalance(const Turn& turn, std::string_view cause) {
  turn.logger.tell(LogLevel::info, happening(turn, EventType::rebalance, "rebalances", cause));
}

void tell_of_departure(const Turn& turn, EventType type, const Deed& deed) {
  const std::string_view what = type == EventType::member_expelled ? "expels a member" : "loses a member";
  tell_of_deed(turn, type, what, deed);
}

void tell_of_stability(const Turn& turn, Generation generation, std::size_t members) {
  const std::string words = fmt::format("group {} is stable in generation {} with {}", quote(turn.group), generation,
                                        format_count(static_cast<std::int64_t>(members), "member"));
  turn.logger.tell(LogLevel::info, Event{.type = EventType::group_stable, .message = words, .group = turn.group}
                                       .with("generation", generation)
                                       .with("member_count", members));
}

}  // namespace klog::group
