#include "devcluster/event_folder.h"

#include "base/strings.h"
#include "base/units.h"

namespace klog::devcluster {

bool EventFolder::admit(const Event& event) {
  const std::pair key{event.type, event.repeat_key};
  if (const auto fold = folds_.find(key); fold != folds_.end()) {
    fold->second = {event, fold->second.repeats + 1};
    return false;
  }
  const bool has_room = taken_[event.type] < most_of_a_type;
  Share& share = shares_[has_room ? Subject{event.type, event.topic, event.group} : Subject{event.type}];
  if (!has_room || share.taken == most_of_a_subject) {
    ++share.omitted;
    return false;
  }
  ++share.taken;
  ++taken_[event.type];
  if (!event.repeat_key.empty()) folds_.emplace(key, Fold{});
  return true;
}

std::vector<Event> EventFolder::end_period() {
  std::vector<Event> counts;
  taken_.clear();
  for (const auto& [subject, share] : std::exchange(shares_, {})) {
    if (share.omitted == 0) continue;
    const std::optional<std::string>& name = subject.topic ? subject.topic : subject.group;
    const std::string words =
        fmt::format("left out in the last {}: {} of this type{}", format_duration(period),
                    format_count(share.omitted, "more event"), name ? " about " + quote(*name) : "");
    counts.push_back(Event{.type = subject.type, .message = words, .topic = subject.topic, .group = subject.group}.with(
        "omitted", share.omitted));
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
