// Kafka's vocabulary of ACLs, numbered as on the wire. `any` and `match` occur only in filters.
#pragma once

#include <compare>

#include "protocol/fields.h"

namespace klog::protocol {

enum class AclResource : std::int8_t { unknown, any, topic, group, cluster, transactional_id, delegation_token, user };
enum class AclPattern : std::int8_t { unknown, any, match, literal, prefixed };
enum class AclOperation : std::int8_t {
  unknown,
  any,
  all,
  read,
  write,
  create,
  remove,
  alter,
  describe,
  cluster_action,
  describe_configs,
  alter_configs,
  idempotent_write,
  create_tokens,
  describe_tokens,
  two_phase_commit
};
enum class AclPermission : std::int8_t { unknown, any, deny, allow };

inline constexpr std::string_view cluster_resource_name = "kafka-cluster";

struct Acl {
  AclResource resource{};
  std::string name;
  AclPattern pattern = AclPattern::literal;
  std::string principal, host;
  AclOperation operation{};
  AclPermission permission{};

  auto operator<=>(const Acl&) const = default;
  static void fields(auto& self, auto& visit, const char* pattern_field = "resource_pattern_type") {
    visit("resource_type", self.resource);
    visit("resource_name", self.name);
    visit(pattern_field, self.pattern);
    visit("principal", self.principal);
    visit("host", self.host);
    visit("operation", self.operation);
    visit("permission_type", self.permission);
  }
};

// What is null matches anything.
struct AclFilter {
  AclResource resource{};
  std::optional<std::string> name;
  AclPattern pattern = AclPattern::literal;
  std::optional<std::string> principal, host;
  AclOperation operation{};
  AclPermission permission{};

  static void fields(auto& self, auto& visit) {
    visit("resource_type_filter", self.resource);
    visit("resource_name_filter", self.name);
    visit("pattern_type_filter", self.pattern);
    visit("principal_filter", self.principal);
    visit("host_filter", self.host);
    visit("operation", self.operation);
    visit("permission_type", self.permission);
  }
};

}  // namespace klog::protocol
