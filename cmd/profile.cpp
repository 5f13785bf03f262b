// `klog profile`.
#include <algorithm>
#include <filesystem>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/profile_store.h"
#include "config/spelling.h"

namespace klog::cmd {
namespace {

// All but the brokers, with nothing in place of a value that may be a secret.
std::map<std::string, std::optional<std::string>> showable_settings(const Profile& profile) {
  std::map<std::string, std::optional<std::string>> settings;
  for (const auto& [name, value] : profile.settings) {
    if (client::names_brokers(name)) continue;
    const bool is_reference = value.starts_with(config::variable_opening) && value.find('}') + 1 == value.size();
    settings[name] = is_reference || !client::may_be_secret(name) ? std::optional{value} : std::nullopt;
  }
  return settings;
}

void print_profile_json(const Profile& profile) {
  std::string line;
  JsonWriter json{line};
  json.begin_object().field("name", profile.name).field("brokers", profile.brokers());
  json.field("read_only", profile.read_only).key("settings").begin_object();
  for (const auto& [name, value] : showable_settings(profile)) json.field(name, value);
  json.end_object().end_object();
  print_line(line);
}

void add_profile_row(Table& table, const Profile& profile) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : showable_settings(profile)) pairs.push_back(name + "=" + value.value_or("(hidden)"));
  table.add(profile.name, profile.brokers(), profile.read_only ? "read-only" : "read-write",
            pairs.empty() ? "-" : fmt::format("{}", fmt::join(pairs, " ")));
}

Result<int> list_profiles(const Arguments& args) {
  Table table{{"NAME", "BROKERS", "ACCESS", "SETTINGS"}};
  int status = exit_done;
  for (const std::string& name : profile_names()) {
    const Result<Profile> profile = load_profile(name);
    if (profile) {
      args.json() ? print_profile_json(*profile) : add_profile_row(table, *profile);
    } else if (profile.error().code != ErrorCode::cluster_unreachable) {  // Else a dev cluster has just ended.
      status = report(profile.error());
    }
  }
  if (!args.json()) table.print();
  return status;
}

// A variable need not be set until the profile is used. And a file of credentials is stored even if klog cannot use
// them, since every use says so again.
Status check_profile_settings(const config::Properties& settings) {
  for (const auto& [name, value] : settings) {
    if (value.contains(config::variable_opening)) continue;
    const Arguments::Pairs pair{{name, value}};
    const Result<std::vector<std::string>> warnings = client::Settings{}.apply(pair);
    if (!warnings && !client::bears_on_security(name)) return usage_error(warnings.error().cause, warnings.error().fix);
    if (!warnings) warn(fmt::format("commands will refuse this profile: {}", warnings.error()));
    for (const std::string& warning : warnings.value_or(std::vector<std::string>{})) warn(warning);
  }
  return {};
}

Result<int> set_profile(const Arguments& args) {
  Profile profile{.name = args.all("PROFILE").front(), .read_only = args.has("--read-only")};
  Arguments::Pairs given = KLOG_TRY(given_client_keys(args));
  if (const auto brokers = args.text("--brokers")) given.emplace_back("bootstrap.servers", *brokers);
  for (const auto& [name, value] : given)
    profile.settings[client::names_brokers(name) ? "bootstrap.servers" : name] = value;
  for (auto& [name, value] : profile.settings) {
    std::error_code ignored;
    const bool is_file =
        name.starts_with("ssl.") && name.ends_with(".location") && std::filesystem::exists(value, ignored);
    if (is_file) value = std::filesystem::absolute(value, ignored).string();
  }
  if (profile.brokers().empty()) {
    return usage_error("the profile would name no cluster", "give -b HOST:PORT, and all its settings along with it");
  }
  KLOG_TRY(check_profile_settings(profile.settings));

  const Result<Profile> before = load_profile(profile.name);
  KLOG_TRY(save_profile(profile));
  if (before && before->read_only && !profile.read_only) {
    warn(fmt::format("profile {} is no longer read-only", quote(profile.name)));
  }
  if (args.json()) print_profile_json(profile);
  note(fmt::format("Profile '{0}' was {1}. Use it with --profile {0}, or KLOG_PROFILE={0}.", profile.name,
                   before ? "replaced" : "saved"));
  return exit_done;
}

Result<int> remove_profiles(const Arguments& args) {
  for (const std::string& name : args.all("PROFILE")) {
    KLOG_TRY(remove_profile(name));
    std::string line;
    JsonWriter{line}.begin_object().field("name", name).field("removed", true).end_object();
    if (args.json()) print_line(line);
    note(fmt::format("Profile {} was removed.", quote(name)));
  }
  return exit_done;
}

Command profile_set_command() {
  const std::vector<Flag> flags{
      {"-b,--brokers,--bootstrap-server", "HOST:PORT,...", "The cluster"},
      {"-X", "KEY=VALUE", "A client setting, as the Java client or librdkafka spells it", true},
      {"--command-config", "FILE", "A .properties file, whose settings are copied"},
      {"--read-only", "", "Refuse all that would write, commit, join a group or change the cluster"}};
  return {.name = "set",
          .summary = "Save a cluster and its client settings under a name",
          .details =
              "It replaces the whole profile of that name. Only you can read the file. A value may hold ${env:VAR}, "
              "which is looked up each time that the profile is used.",
          .positionals = {{.name = "PROFILE", .help = "Its name"}},
          .flags = flags,
          .examples = {{"klog profile set prod -b kafka1:9092,kafka2:9092 --read-only", "Look, but never touch"},
                       {"klog profile set staging --command-config client.properties", "Take over a client's file"},
                       {"klog profile set ci -b '${env:CI_BROKERS}'", "Take the address from a variable"}},
          .run = set_profile};
}

}  // namespace

Command profile_command() {
  return {.name = "profile",
          .summary = "Keep clusters and their client settings under names",
          .details =
              "A command uses a profile only when --profile or KLOG_PROFILE names it. "
              "Each running dev cluster is the profile dev:NAME.",
          .examples = {{"klog profile set prod -b kafka1:9092 --read-only", "Save a cluster"},
                       {"klog topics list --profile prod", "Use it"}},
          .subcommands = {{.name = "list",
                           .summary = "List the profiles, without their secrets",
                           .examples = {{"klog profile list", "See which clusters have a name"}},
                           .run = list_profiles},
                          profile_set_command(),
                          {.name = "remove",
                           .summary = "Forget profiles",
                           .positionals = {{.name = "PROFILE", .help = "Their names", .arity = Arity::one_or_more}},
                           .examples = {{"klog profile remove staging", "Forget one"}},
                           .run = remove_profiles}},
          .default_subcommand = "list"};
}

}  // namespace klog::cmd
