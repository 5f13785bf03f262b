#pragma once

#include <map>
#include <vector>

#include "base/event.h"
#include "base/time.h"

namespace klog::devcluster {

// Keeps a broker's events few. Within one period the first of its kind passes, and its repeats are only counted. So are
// those beyond the share of their type: each topic or group has its own, so that a wide topic crowds out no other.
class EventFolder {
 public:
  static constexpr Duration period = 5s;
  static constexpr std::int64_t most_of_a_subject = 50, most_of_a_type = 2000;

  bool admit(const Event& event);
  // Gives one event for each count. What was repeated in this period counts as a repeat in the next one too.
  std::vector<Event> end_period();
  // Whether end_period() has nothing to give and nothing to forget.
  bool is_idle() const { return shares_.empty() && folds_.empty(); }

 private:
  struct Fold {
    Event latest;
    std::int64_t repeats = 0;
  };

  struct Subject {
    EventType type;
    std::optional<std::string> topic, group;
    auto operator<=>(const Subject&) const = default;
  };
  struct Share {
    std::int64_t taken = 0, omitted = 0;
  };

  std::map<EventType, std::int64_t> taken_;
  std::map<Subject, Share> shares_;
  std::map<std::pair<EventType, std::string>, Fold> folds_;
};

}  // namespace klog::devcluster
