// Kafka's rules for ACLs, as its StandardAuthorizer has them.
#pragma once

#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "protocol/acl.h"

namespace klog::security {

using protocol::Acl, protocol::AclFilter, protocol::AclOperation, protocol::AclPattern, protocol::AclPermission,
    protocol::AclResource;

inline constexpr std::string_view anonymous_principal = "User:ANONYMOUS";

struct Asker {
  std::string_view principal, host;
  bool may_use_unguarded = false;
};

enum class Ruling : std::uint8_t {
  allowed,
  denied,
  unguarded,  // No ACL, for anybody, is about that resource.
};

// A cluster's ACLs. A ruling costs a few lookups, and a look at each ACL that is about the resource.
class Acls {
 public:
  static constexpr std::size_t max_count = 100'000, max_text = 1024;

  void add(const Acl& acl) { all_.insert(acl); }
  void remove(const Acl& acl) { all_.erase(acl); }
  const std::set<Acl>& all() const { return all_; }
  std::vector<Acl> matching(const AclFilter& filter) const;

  // A denial beats any permission.
  Ruling rule(Asker asker, AclOperation operation, AclResource resource, std::string_view name) const;
  bool allows(Asker asker, AclOperation operation, AclResource resource, std::string_view name) const {
    const Ruling ruling = rule(asker, operation, resource, name);
    return ruling == Ruling::unguarded ? asker.may_use_unguarded : ruling == Ruling::allowed;
  }
  // Whether some ACL allows it on a resource of that kind, and no denial covers all of that ACL.
  bool allows_any(Asker asker, AclOperation operation, AclResource resource) const;

  bool operator==(const Acls&) const = default;

 private:
  // Calls `visit` with each ACL whose pattern covers the name.
  void for_each_about(AclResource resource, std::string_view name, auto visit) const;

  std::set<Acl> all_;
};

// These fail with `invalid_request`.
Status validate(const Acl& acl);
Status validate(const AclFilter& filter);

// The words of the command line, such as "describe-configs", in the order of the numbers.
std::span<const std::string_view> words_of(AclResource);
std::span<const std::string_view> words_of(AclPattern);
std::span<const std::string_view> words_of(AclOperation);
std::span<const std::string_view> words_of(AclPermission);

std::string_view word_for(auto term) {
  const auto number = static_cast<std::size_t>(term);
  return words_of(term)[number < words_of(term).size() ? number : 0];
}

}  // namespace klog::security
