// Finds the error in any response, from the same list of fields that encodes it. Costly to instantiate, like codec.h.
#pragma once

#include "protocol/framing.h"
#include "protocol/shapes.h"

namespace klog::protocol::detail {

// These steer a client that is doing nothing wrong.
constexpr bool is_routine(ErrorCode code) {
  using enum ErrorCode;
  return code == none || code == member_id_required || code == rebalance_in_progress ||
         code == concurrent_transactions || code == coordinator_load_in_progress || code == election_not_needed ||
         code == fetch_session_id_not_found || code == operation_not_attempted;
}

inline void note_place(ErrorSite&, std::string_view /*field*/, const auto& /*value*/) {}
inline void note_place(ErrorSite& site, std::string_view /*field*/, PartitionId value) { site.partition = value; }
inline void note_place(ErrorSite& site, std::string_view field, const Uuid& value) {
  if (field == "topic_id") site.topic_id = value;
}
inline void note_place(ErrorSite& site, std::string_view field, const std::string& value) {
  if (field == "name" || field == "topic" || field == "topic_name") site.topic = value;
  if (field == "group_id") site.group = value;
  if (field == "error_message" && site.words.empty()) site.words = value;
}
inline void note_place(ErrorSite& site, std::string_view field, const std::optional<std::string>& value) {
  if (value) note_place(site, field, *value);
}

// Until it has found one it only compares numbers. On its way back out it notes what each level says of itself.
template <class T>
bool find_error(const T& part, ErrorSite& site) {
  if constexpr (std::same_as<T, ErrorCode>) {
    if (!is_routine(part)) site.error = part;
    return !is_routine(part);
  } else if constexpr (is_a<T, std::vector>) {
    for (const auto& element : part) {
      if (find_error(element, site)) return true;
    }
    return false;
  } else if constexpr (std::is_class_v<T> && !Array<T> && !Optional<T> && !Blob<T> && !std::same_as<T, std::string> &&
                       !std::same_as<T, Uuid>) {
    bool found = false;
    auto search = [&](const char*, const auto& member, auto...) { found = found || find_error(member, site); };
    visit_fields(part, search);
    if (!found) return false;
    auto note = [&](const char* field, const auto& member, auto...) { note_place(site, field, member); };
    visit_fields(part, note);
    return true;
  } else {
    return false;
  }
}

}  // namespace klog::protocol::detail
