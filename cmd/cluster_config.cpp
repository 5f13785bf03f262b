#include <algorithm>

#include "base/json_writer.h"
#include "base/strings.h"
#include "cmd/client_flags.h"
#include "cmd/cluster.h"
#include "cmd/output.h"
#include "cmd/setting_flags.h"
#include "config/settings.h"
#include "tools/admin_session.h"

namespace klog::cmd {
namespace {

std::string_view source_word(protocol::ConfigSource source) {
  using enum protocol::ConfigSource;
  switch (source) {
    case dynamic_broker:
      return "broker";
    case dynamic_default_broker:
      return "cluster";
    case static_broker:
      return "static";
    case default_value:
      return "default";
    default:
      return "unknown";
  }
}

void print_broker_settings(std::span<const client::SettingInfo> settings, bool json) {
  Table table{{"NAME", "VALUE", "SOURCE"}};
  std::string lines;
  for (const client::SettingInfo& setting : settings) {
    table.add(setting.name, setting.value.value_or("-"), source_word(setting.source));
    JsonWriter object{lines};
    object.begin_object().field("name", setting.name).field("value", setting.value);
    object.field("source", source_word(setting.source)).field("read_only", setting.read_only).end_object();
    lines += '\n';
  }
  json ? print(lines) : table.print();
}

// Kafka stores any name at all for a broker, in case that a plugin reads it.
void warn_of_misspellings(std::span<const client::SettingChange> changes) {
  const std::vector<std::string_view> kafka_names = config::kafka_setting_names();
  for (const auto& [name, value] : changes) {
    const auto known = config::find_broker_setting(name);
    if (!value || known || known.error().fix.empty() || std::ranges::count(kafka_names, name) > 0) continue;
    warn(fmt::format("{} was stored, but is no broker setting that klog knows; {}", quote(name), known.error().fix));
  }
}

Result<int> configure_cluster(const Arguments& args) {
  const std::optional<std::int32_t> id = KLOG_TRY(args.integer<std::int32_t>("ID"));
  if (!id && args.has("--all")) return usage_error("--all shows the settings of one broker", "give its id");
  const std::vector<client::SettingChange> changes = KLOG_TRY(setting_changes(args));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const client::SettingOwner owner = id ? client::SettingOwner{NodeId{*id}} : client::AllBrokers{};
  if (!changes.empty()) KLOG_TRY(session.admin.alter_settings(owner, changes));
  warn_of_misspellings(changes);

  std::vector<client::SettingInfo> found = KLOG_TRY(session.admin.describe_settings(owner));
  for (const client::SettingInfo& setting : found) {
    const auto change = std::ranges::find(changes, setting.name, &client::SettingChange::name);
    if (change != changes.end() && change->value && setting.documentation.starts_with(config::no_effect_notice)) {
      warn(fmt::format("{} is stored, but has no effect in this version of klog", setting.name));
    }
  }
  if (!args.has("--all")) {
    std::erase_if(found,
                  [](const client::SettingInfo& each) { return each.source == protocol::ConfigSource::default_value; });
  }
  print_broker_settings(found, args.json());
  if (!id && found.empty())
    note("Nothing is set for all brokers. `klog cluster config ID --all` shows the settings of one.");
  return exit_done;
}

}  // namespace

Command cluster_config_command() {
  const std::vector<Flag> flags{{"--all", "", "Also show the settings that have their default"}};
  return {.name = "config",
          .summary = "Show or change the settings of all brokers, or of one",
          .details =
              "Throttles and the defaults of topic settings can change while brokers run. A topic's own value wins, "
              "then that of the "
              "one broker, then that of the cluster, then what the broker started with.",
          .positionals = {{.name = "ID",
                           .help = "A broker (default: what is set for all of them)",
                           .arity = Arity::optional}},
          .flags = setting_change_flags() + flags + client_flags(),
          .examples = {{"klog cluster config -c min.insync.replicas=2", "Change a default on every broker"},
                       {"klog cluster config 2 --all", "See every setting of broker 2, and where it comes from"}},
          .run = configure_cluster};
}

}  // namespace klog::cmd
