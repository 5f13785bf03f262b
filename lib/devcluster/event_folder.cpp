#include "devcluster/event_folder.h"

#include "base/units.h"

namespace klog::devcluster {

bool EventFolder::admit(const Event& event) {
  const std::pair key{event.type, event.repeat_key};
  if (const auto fold = folds_.find(key); fold != folds_.end()) {
    fold->second = {event, fold->second.repeats + 1};
    return false;
  }
  if (++taken_[event.type] > most_of_a_type) return false;
  if (!event.repeat_key.empty()) folds_.emplace(key, Fold{});
  return true;
}

std::vector<Event> EventFolder::end_period() {
  std::vector<Event> counts;
  for (const auto& [type, taken] : std::exchange(taken_, {})) {
    const std::int64_t omitted = taken - most_of_a_type;
    if (omitted <= 0) continue;
    const std::string words =
        fmt::format("{} of type {} left out, as there were over {} in {}", format_count(omitted, "more event"),
                    name_of(type), most_of_a_type, format_duration(period));
    counts.push_back(Event{type, words}.with("omitted", omitted));
  }
  std::erase_if(folds_, [](const auto& each) { return each.second.repeats == 0; });
  for (auto& [key, fold] : folds_) {
    ++taken_[key.first];
    fold.latest.message += fmt::format(" ({} in {})", format_count(fold.repeats, "more time"), format_duration(period));
    counts.push_back(std::move(fold.latest).with("repeats", fold.repeats));
    fold = {};
  }
  return counts;
}

}  // namespace klog::devcluster
