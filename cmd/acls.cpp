#include "security/acls.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "cmd/client_flags.h"
#include "cmd/commands.h"
#include "cmd/output.h"
#include "tools/admin_session.h"

namespace klog::cmd {
namespace {

using security::Acl, security::AclFilter, security::AclOperation, security::AclPattern, security::AclPermission,
    security::AclResource, security::word_for;

struct NamedResource {
  AclResource kind;
  std::string name;
};

std::vector<Flag> acl_flags() {
  return std::vector<Flag>{{"--allow,--allow-principal", "USER",
                            "Who is allowed: a name, a principal such as User:alice, or *", true},
                           {"--deny,--deny-principal", "USER", "Who is denied, whatever allows them", true},
                           {"--operation",
                            "read|write|create|delete|alter|describe|describe-configs|alter-configs|idempotent-write|"
                            "cluster-action|all",
                            "What they may or may not do", true},
                           {"--producer", "",
                            "The operations that a producer needs: on topics write, describe and create, and on "
                            "transactional ids write and describe"},
                           {"--consumer", "", "Those of a consumer: on topics read and describe, and on groups read"},
                           {"--topic", "TOPIC", "A topic, or * for all", true},
                           {"--group", "GROUP", "A group, or * for all", true},
                           {"--transactional-id", "ID", "A transactional id, or * for all", true},
                           {"--cluster", "", "The cluster itself"},
                           {"--prefixed", "", "The names are prefixes"},
                           {"--host", "IP", "Only from this address (default: *)"}} +
         client_flags();
}

std::vector<NamedResource> named_resources(const Arguments& args) {
  std::vector<NamedResource> resources;
  for (const auto& [flag, kind] : {std::pair{"--topic", AclResource::topic},
                                   {"--group", AclResource::group},
                                   {"--transactional-id", AclResource::transactional_id}}) {
    for (const std::string& name : args.all(flag)) resources.push_back({kind, name});
  }
  if (args.has("--cluster")) resources.push_back({AclResource::cluster, std::string{protocol::cluster_resource_name}});
  return resources;
}

// Kafka's tool spells them DescribeConfigs or DESCRIBE_CONFIGS.
Result<AclOperation> parse_acl_operation(std::string_view text) {
  const auto words = security::words_of(AclOperation{});
  const auto usable = words.subspan(static_cast<std::size_t>(AclOperation::all));
  const auto found = std::ranges::find(usable, fold_word(text), fold_word);
  if (found != usable.end()) return static_cast<AclOperation>(&*found - words.data());
  return usage_error(fmt::format("--operation: {} is no operation", quote(text)),
                     fmt::format("use one of {}", fmt::join(usable, ", ")));
}

Result<std::set<AclOperation>> operations_on(const Arguments& args, AclResource kind) {
  using enum AclOperation;
  std::set<AclOperation> operations;
  for (const std::string& list : args.all("--operation")) {
    if (split_list(list).empty()) KLOG_TRY(parse_acl_operation(list));  // Or it would match every operation.
    for (const std::string_view word : split_list(list)) {
      const AclOperation operation = KLOG_TRY(parse_acl_operation(word));
      operations.insert(operation);
    }
  }
  if (args.has("--producer") && kind == AclResource::topic) operations.insert({write, describe, create});
  if (args.has("--producer") && kind == AclResource::transactional_id) operations.insert({write, describe});
  if (args.has("--consumer") && kind == AclResource::topic) operations.insert({read, describe});
  if (args.has("--consumer") && kind == AclResource::group) operations.insert(read);
  return operations;
}

// One for each combination of the flags. What they leave open matches anything.
Result<std::vector<AclFilter>> acl_filters(const Arguments& args) {
  std::vector<std::pair<AclPermission, std::optional<std::string>>> people;
  for (const auto& [flag, permission] : {std::pair{"--allow", AclPermission::allow}, {"--deny", AclPermission::deny}}) {
    for (const std::string& name : args.all(flag))
      people.emplace_back(permission, name.contains(':') ? name : "User:" + name);
  }
  if (people.empty()) people.emplace_back(AclPermission::any, std::nullopt);
  std::vector<NamedResource> resources = named_resources(args);
  if (resources.empty()) resources.push_back({AclResource::any});

  std::vector<AclFilter> filters;
  for (const auto& [kind, name] : resources) {
    std::set<AclOperation> operations = KLOG_TRY(operations_on(args, kind));
    if (operations.empty() && (args.has("--producer") || args.has("--consumer"))) {
      return usage_error(
          "--producer goes with --topic and --transactional-id, and --consumer with --topic and --group");
    }
    if (operations.empty()) operations.insert(AclOperation::any);
    const bool is_prefix = args.has("--prefixed") && kind != AclResource::cluster;
    const AclPattern pattern = is_prefix                  ? AclPattern::prefixed
                               : kind == AclResource::any ? AclPattern::any
                                                          : AclPattern::literal;
    for (const AclOperation operation : operations) {
      for (const auto& [permission, principal] : people) {
        filters.push_back({kind, kind == AclResource::any ? std::nullopt : std::optional{name}, pattern, principal,
                           args.text("--host"), operation, permission});
      }
    }
  }
  return filters;
}

void print_acls(const Arguments& args, const auto& acls) {
  Table table{{"RESOURCE", "NAME", "PATTERN", "PRINCIPAL", "HOST", "OPERATION", "PERMISSION"}};
  std::string lines;
  for (const Acl& acl : acls) {
    table.add(word_for(acl.resource), acl.name, word_for(acl.pattern), acl.principal, acl.host, word_for(acl.operation),
              word_for(acl.permission));
    JsonWriter json{lines};
    json.begin_object()
        .field("resource", word_for(acl.resource))
        .field("name", acl.name)
        .field("pattern", word_for(acl.pattern));
    json.field("principal", acl.principal).field("host", acl.host);
    json.field("operation", word_for(acl.operation)).field("permission", word_for(acl.permission)).end_object();
    lines += '\n';
  }
  args.json() ? print(lines) : table.print();
}

Result<std::set<Acl>> find_acls(client::BlockingAdmin& admin, const std::vector<AclFilter>& filters) {
  std::set<Acl> found;
  for (const AclFilter& filter : filters) {
    const std::vector<Acl> some = KLOG_TRY(admin.list_acls(filter));
    found.insert(some.begin(), some.end());
  }
  return found;
}

Result<int> list_acls(const Arguments& args) {
  std::vector<AclFilter> filters = KLOG_TRY(acl_filters(args));
  for (AclFilter& filter : filters) {
    if (filter.pattern == AclPattern::literal) filter.pattern = AclPattern::match;
  }
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const std::set<Acl> found = KLOG_TRY(find_acls(session.admin, filters));
  print_acls(args, found);
  return exit_done;
}

// Kafka takes such ACLs too. One that was meant to deny leaves the door open.
std::set<std::string> doubts_about(const std::vector<Acl>& acls) {
  std::set<std::string> doubts;
  for (const Acl& acl : acls) {
    if (!acl.principal.starts_with("User:"))
      doubts.insert(fmt::format("{} matches nobody on klog, where principals start with User:", quote(acl.principal)));
    if (acl.name.contains('*') && (acl.name != "*" || acl.pattern == AclPattern::prefixed)) {
      doubts.insert(
          fmt::format("the star in {} is no wildcard; use * alone, or a prefix with --prefixed", quote(acl.name)));
    }
    if (acl.resource == AclResource::group && acl.operation == AclOperation::write)
      doubts.insert("no request needs write on a group; members need read");
  }
  return doubts;
}

Result<int> add_acls(const Arguments& args) {
  const std::vector<AclFilter> filters = KLOG_TRY(acl_filters(args));
  std::vector<Acl> acls;
  for (const auto& [kind, name, pattern, principal, host, operation, permission] : filters) {
    if (!principal) return usage_error("an ACL is about somebody", "name them with --allow or --deny");
    if (!name)
      return usage_error("an ACL is about a resource",
                         "name it with --topic, --group, --transactional-id or --cluster");
    if (operation == AclOperation::any)
      return usage_error("an ACL is about an operation", "name it with --operation, --producer or --consumer");
    acls.push_back({kind, *name, pattern, *principal, host.value_or("*"), operation, permission});
    if (const Status valid = security::validate(acls.back()); !valid)
      return usage_error(valid.error().cause, valid.error().fix);
  }
  const client::Settings settings = KLOG_TRY(client_settings(args));
  KLOG_TRY(tools::AdminSession{settings}.admin.create_acls(acls));
  for (const std::string& doubt : doubts_about(acls)) warn(doubt);
  print_acls(args, acls);
  return exit_done;
}

Result<int> remove_acls(const Arguments& args) {
  if (named_resources(args).empty() && !args.has("--allow") && !args.has("--deny")) {
    return usage_error("that would remove ACLs of everybody and everything", "name a user or a resource");
  }
  const std::vector<AclFilter> filters = KLOG_TRY(acl_filters(args));
  const client::Settings settings = KLOG_TRY(client_settings(args));
  tools::AdminSession session{settings};
  const std::set<Acl> found = KLOG_TRY(find_acls(session.admin, filters));
  if (found.empty())
    return fail(ErrorCode::resource_not_found, "no ACL matches",
                "see `klog acls list`; one on a prefix needs --prefixed");
  KLOG_TRY(confirm_on_cluster(args, settings, fmt::format("Remove {} from", format_count(std::ssize(found), "ACL"))));
  const std::vector<Acl> removed = KLOG_TRY(session.admin.delete_acls(filters));
  print_acls(args, removed);
  return exit_done;
}

}  // namespace

Command acls_command() {
  const Example grant{"klog acls add --allow billing --consumer --topic orders --group billing",
                      "Let a service read a topic"};
  return {.name = "acls",
          .summary = "List, add and remove the rules of who may do what",
          .details = "Brokers enforce them once authorizer.class.name is set. A denial beats any permission.",
          .examples = {grant, {"klog acls list --topic orders", "See all that bears on a topic"}},
          .subcommands = {{.name = "list",
                           .summary = "List the ACLs that the flags match",
                           .details = "A resource also matches the wildcards and prefixes that cover it.",
                           .flags = acl_flags(),
                           .examples = {{"klog acls list --allow billing", "See what a user may do"}},
                           .run = list_acls},
                          {.name = "add",
                           .summary = "Add an ACL for each user, operation and resource",
                           .flags = acl_flags(),
                           .examples = {grant,
                                        {"klog acls add --allow shop --producer --topic shop. --prefixed",
                                         "Give a team its own topics"}},
                           .run = add_acls},
                          {.name = "remove",
                           .summary = "Remove the ACLs that the flags match",
                           .flags = acl_flags() + std::vector<Flag>{yes_flag},
                           .examples = {{"klog acls remove --allow billing", "Take away all that a user was allowed"}},
                           .run = remove_acls}},
          .default_subcommand = "list",
          .subcommands_as_flags = true};
}

}  // namespace klog::cmd
