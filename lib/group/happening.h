// What a group tells of itself, in the same words under both protocols.
#pragma once

#include "group/turn.h"

namespace klog::group {

// What a member has done, or failed to.
struct Deed {
  std::string member_id, client_id, client_host;
  std::string words;  // They follow the client's name: "has joined".
};

std::string words_for_silence(Duration session_timeout);
// Most clients give no reason. One that has not been a member for its `poll_limit` cannot have exceeded that.
std::string words_for_leaving(const std::optional<std::string>& reason, Duration stay, Duration poll_limit);

void tell_of_rebalance(const Turn& turn, const Deed& cause);
void tell_of_rebalance(const Turn& turn, std::string_view cause);
// `type` is member_left or member_expelled.
void tell_of_departure(const Turn& turn, EventType type, const Deed& deed);
void tell_of_stability(const Turn& turn, Generation generation, std::size_t members);

}  // namespace klog::group
