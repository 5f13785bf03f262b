#include "tools/suggestions.h"

#include "base/strings.h"
#include "config/settings.h"
#include "tools/read_plan.h"

namespace klog::tools {

Error with_nearest_group(client::BlockingAdmin& admin, std::string_view name, Error error) {
  if (error.code != ErrorCode::group_id_not_found) return error;
  const auto groups = admin.list_groups().value_or(std::vector<client::GroupListing>{});
  std::vector<std::string_view> names;
  for (const client::GroupListing& group : groups) names.push_back(group.name);
  const auto meant = nearest(name, names);
  if (meant && meant != name) error.fix = fmt::format("did you mean {}?", quote(*meant));
  return error;
}

Error with_nearest_names(client::BlockingAdmin& admin, const std::string& topic, Error error,
                         std::span<const client::SettingChange> settings) {
  if (error.code == ErrorCode::unknown_topic_or_partition) {
    const auto found = find_topics(admin, {&topic, 1});
    return !found && found.error().code == error.code ? found.error() : error;
  }
  // A klog broker makes the suggestion itself. Kafka only names the setting.
  if (error.code != ErrorCode::invalid_config || error.cause.contains("did you mean")) return error;
  for (const auto& [name, value] : settings) {
    const auto known = config::find_topic_setting(name);
    if (!known && !known.error().fix.empty() && error.cause.contains(name)) error.fix = known.error().fix;
  }
  return error;
}

}  // namespace klog::tools
