#include "group/topic_search.h"

namespace klog::group {

// A pass is finished even if topics change meanwhile, so that a busy cluster cannot starve it. Another then follows.
bool TopicSearch::advance(const Turn& turn, std::size_t& work) {
  if (is_current(turn)) return false;
  if (!pass_) pass_ = Pass{.version = turn.topics_version};
  const auto& names = turn.image.topic_names();
  for (auto next = names.upper_bound(pass_->last_name); next != names.end(); ++next) {
    if (work >= steps_a_turn) return false;
    pass_->last_name = next->first;
    if (pattern_.matches(next->first, work)) pass_->found.insert(next->first);
  }
  found_ = std::move(pass_->found);
  found_version_ = pass_->version;
  pass_.reset();
  return true;
}

}  // namespace klog::group
