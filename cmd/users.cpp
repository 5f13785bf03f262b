#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "cmd/password.h"
#include "tools/admin_session.h"

namespace klog::cmd {
namespace {

using security::ScramMechanism;

constexpr Flag mechanism_flag{"--mechanism", "SCRAM-SHA-256|SCRAM-SHA-512", "Only this one (default: both)"};

Result<std::vector<ScramMechanism>> chosen_mechanisms(const Arguments& args) {
  const std::optional<std::string> name = args.text("--mechanism");
  if (!name) return std::vector<ScramMechanism>{security::scram_mechanisms.begin(), security::scram_mechanisms.end()};
  if (const auto mechanism = security::scram_named(to_upper(*name))) return std::vector{*mechanism};
  return usage_error(fmt::format("--mechanism cannot be {}", quote(*name)),
                     "use SCRAM-SHA-256 or SCRAM-SHA-512; a klog broker checks PLAIN against either");
}

Result<std::string> new_user_name(const Arguments& args) {
  std::string name = args.text("NAME").value();
  if (const Status valid = security::check_user_name(name); !valid)
    return usage_error(valid.error().cause, valid.error().fix);
  if (name.starts_with("User:"))
    return usage_error("a user's name is without the User: of its principal", "leave that out");
  return name;
}

void print_users(const Arguments& args, const client::UserInfos& users) {
  Table table{{"USER", "MECHANISM", "ITERATIONS"}};
  std::string lines;
  for (const auto& [name, credentials] : users) {
    JsonWriter json{lines};
    json.begin_object().field("name", name).key("credentials").begin_array();
    for (const auto& [mechanism, iterations] : credentials) {
      table.add(name, security::name_of(mechanism), iterations);
      json.begin_object().field("mechanism", security::name_of(mechanism)).field("iterations", iterations).end_object();
    }
    json.end_array().end_object();
    lines += '\n';
  }
  args.json() ? print(lines) : table.print();
}

Result<int> list_users(const Arguments& args) {
  const client::Settings settings = KLOG_TRY(client_settings(args));
  const client::UserInfos users = KLOG_TRY(tools::AdminSession{settings}.admin.list_users());
  print_users(args, users);
  if (users.empty()) note("The metadata has no user. Those of sasl.static.users are not listed.");
  return exit_done;
}

Result<int> add_user(const Arguments& args) {
  const std::string name = KLOG_TRY(new_user_name(args));
  const std::vector<ScramMechanism> mechanisms = KLOG_TRY(chosen_mechanisms(args));
  const std::int32_t iterations =
      KLOG_TRY(args.integer("--iterations", security::min_iterations, security::max_iterations))
          .value_or(security::min_iterations);
  const client::Settings settings = KLOG_TRY(client_settings(args));
  const std::string password = KLOG_TRY(read_password());
  tools::AdminSession session{settings};
  client::UserInfos added;
  for (const ScramMechanism mechanism : mechanisms) {
    KLOG_TRY(session.admin.set_credential(name, security::SaltedPassword::of(password, mechanism, iterations)));
    added[name][mechanism] = iterations;
  }
  if (session.admin.list_users().value_or(client::UserInfos{})[name].size() > mechanisms.size()) {
    warn("the user's other mechanism keeps its password");
  }
  print_users(args, added);
  return exit_done;
}

Result<int> remove_user(const Arguments& args) {
  const std::string name = args.text("NAME").value();
  const std::vector<ScramMechanism> mechanisms = KLOG_TRY(chosen_mechanisms(args));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  client::UserInfos users = KLOG_TRY(session.admin.list_users());
  auto doomed = users[name];
  std::erase_if(doomed, [&](const auto& each) { return std::ranges::count(mechanisms, each.first) == 0; });
  if (doomed.empty()) {
    return fail(ErrorCode::resource_not_found,
                fmt::format("the cluster has no such credential of user {}", quote(name)),
                "see `klog users list`; one in sasl.static.users is removed there");
  }
  KLOG_TRY(confirm_on_cluster(args, settings, fmt::format("Remove user {} from", quote(name))));
  for (const auto& [mechanism, iterations] : doomed) KLOG_TRY(session.admin.remove_credential(name, mechanism));
  args.json()
      ? print_users(args, {{name, doomed}})
      : note(fmt::format("User {} was removed{}.", quote(name), args.has("--mechanism") ? " for that mechanism" : ""));
  return exit_done;
}

Result<int> hash_user(const Arguments& args) {
  const std::string name = KLOG_TRY(new_user_name(args));
  if (name.find_first_of(", \\") != std::string::npos)
    return usage_error("a name in a setting cannot hold a comma, a blank or a backslash");
  const std::string password = KLOG_TRY(read_password());
  const std::string value = security::format_users({{name, security::credentials_for(password)}});
  std::string line;
  JsonWriter{line}.begin_object().field("name", "sasl.static.users").field("value", value).end_object();
  print_line(args.json() ? line : "sasl.static.users=" + value);
  return exit_done;
}

}  // namespace

Command users_command() {
  const std::vector<Positional> name{{.name = "NAME", .help = "The user"}};
  const Example add{"klog users add billing < password.txt", "Add a user, or change the password"};
  const Example hash{"klog users hash admin >> server.properties", "Make the first user of a new cluster"};
  return {
      .name = "users",
      .summary = "List, add and remove the users that log in with SASL",
      .details = "A password comes from standard input, and leaves this process only salted and hashed.",
      .examples = {add, hash},
      .subcommands = {{.name = "list",
                       .summary = "List the users in the cluster's metadata",
                       .flags = client_flags(),
                       .examples = {{"klog users list", "See who can log in, besides the users of sasl.static.users"}},
                       .run = list_users},
                      {.name = "add",
                       .summary = "Add a user, or give one a new password",
                       .positionals = name,
                       .flags = std::vector<Flag>{mechanism_flag,
                                                  {"--iterations", "N", "Of the hash, up to 16384 (default: 4096)"}} +
                                client_flags(),
                       .examples = {add},
                       .run = add_user},
                      {.name = "remove",
                       .summary = "Remove a user, whose open connections and ACLs stay",
                       .positionals = name,
                       .flags = std::vector<Flag>{mechanism_flag, yes_flag} + client_flags(),
                       .examples = {{"klog users remove billing", "Refuse further logins of a user"}},
                       .run = remove_user},
                      {.name = "hash",
                       .summary = "Print the broker setting that makes a user, without a cluster",
                       .positionals = name,
                       .examples = {hash},
                       .run = hash_user}},
      .default_subcommand = "list"};
}

}  // namespace klog::cmd
