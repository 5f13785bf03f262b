#include <algorithm>

#include "cmd/client_flags.h"
#include "cmd/completion.h"
#include "cmd/dev_cluster.h"
#include "cmd/profile_store.h"
#include "devcluster/discovery.h"
#include "tools/admin_session.h"

namespace klog::cmd {
namespace {

bool declares_flag(const Command& command, std::string_view name) {
  return std::ranges::any_of(command.flags, [&](const Flag& flag) { return flag.is_called(name); });
}

Result<client::Settings> settings_to_complete_with(const Command& command, Arguments::Values flags) {
  for (const Flag& flag : command.all_flags() + client_flags()) flags.try_emplace(std::string{flag.name()});
  const Arguments args{std::move(flags)};
  if (declares_flag(command, "--brokers") || !declares_flag(command, "--name")) return client_settings(args);

  const devcluster::Home home = KLOG_TRY(dev_home(args));
  client::Settings settings;
  const config::Properties keys = KLOG_TRY(devcluster::running_client_keys(home.name()));
  KLOG_TRY(settings.apply(Arguments::Pairs{keys.begin(), keys.end()}));
  KLOG_TRY(settings.security.load());
  return settings;
}

Result<std::vector<std::string>> topics_to_offer(client::BlockingAdmin& admin, std::string_view typed) {
  const std::vector<client::TopicInfo> topics = KLOG_TRY(admin.list_topics());
  std::vector<std::string> names;
  for (const client::TopicInfo& topic : topics) {
    if (!topic.internal || typed.starts_with('_')) names.push_back(topic.name);
  }
  return names;
}

Result<std::vector<std::string>> groups_to_offer(client::BlockingAdmin& admin) {
  const std::vector<client::GroupListing> groups = KLOG_TRY(admin.list_groups());
  std::vector<std::string> names;
  for (const client::GroupListing& group : groups) names.push_back(group.name);
  return names;
}

}  // namespace

std::vector<std::string> live_names(std::string_view value_name, const Command& command, Arguments::Values flags,
                                    std::string_view typed) {
  if (value_name == "PROFILE") return profile_names();
  const bool is_topic = value_name == "TOPIC" || value_name == "SOURCE" || value_name == "DEST";
  if (!is_topic && value_name != "GROUP") return {};
  Result<client::Settings> settings = settings_to_complete_with(command, std::move(flags));
  if (!settings) return {};
  tools::AdminSession session{*std::move(settings)};
  const auto names = is_topic ? topics_to_offer(session.admin, typed) : groups_to_offer(session.admin);
  return names.value_or(std::vector<std::string>{});
}

}  // namespace klog::cmd
