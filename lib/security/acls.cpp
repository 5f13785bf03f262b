#include "security/acls.h"

#include <algorithm>
#include <array>

#include <arpa/inet.h>

#include "base/strings.h"

namespace klog::security {
namespace {

using namespace std::string_view_literals;

// Java writes ::1 as 0:0:0:0:0:0:0:1.
bool is_same_host(const std::string& one, std::string_view other) {
  if (one == other) return true;
  std::array<char, sizeof(in6_addr)> first{}, second{};
  return one.contains(':') && ::inet_pton(AF_INET6, one.c_str(), first.data()) == 1 &&
         ::inet_pton(AF_INET6, std::string{other}.c_str(), second.data()) == 1 && first == second;
}

bool implies(AclOperation granted, AclOperation asked) {
  using enum AclOperation;
  if (asked == describe) return granted == read || granted == write || granted == remove || granted == alter;
  return asked == describe_configs && granted == alter_configs;
}

bool speaks_of(const Acl& acl, Asker asker, AclOperation operation) {
  return (acl.operation == operation || acl.operation == AclOperation::all ||
          (acl.permission == AclPermission::allow && implies(acl.operation, operation))) &&
         (acl.principal == asker.principal || acl.principal == "User:*") &&
         (acl.host == "*" || is_same_host(acl.host, asker.host));
}

bool covers(const Acl& acl, std::string_view name) {
  return acl.pattern == AclPattern::prefixed ? name.starts_with(acl.name) : acl.name == name || acl.name == "*";
}

bool matches(const AclFilter& filter, const Acl& acl) {
  const auto fits = []<class Term>(Term wanted, Term term) { return wanted == Term::any || wanted == term; };
  const bool has_name = filter.pattern == AclPattern::match
                            ? !filter.name || covers(acl, *filter.name)
                            : fits(filter.pattern, acl.pattern) && (!filter.name || filter.name == acl.name);
  return has_name && fits(filter.resource, acl.resource) && fits(filter.operation, acl.operation) &&
         fits(filter.permission, acl.permission) && (!filter.principal || filter.principal == acl.principal) &&
         (!filter.host || filter.host == acl.host);
}

// It sorts before every ACL of that name.
Acl first_named(AclResource resource, std::string_view name) {
  return {resource, std::string{name}, AclPattern::unknown};
}

template <class Term>
bool is_from(Term first, Term term) {
  return term >= first && static_cast<std::size_t>(term) < words_of(term).size();
}

}  // namespace

std::vector<Acl> Acls::matching(const AclFilter& filter) const {
  std::vector<Acl> found;
  std::ranges::copy_if(all_, std::back_inserter(found), [&](const Acl& acl) { return matches(filter, acl); });
  return found;
}

// The prefixes of a name sort before it. Each step goes to the longest that the ACL just before could lead to.
void Acls::for_each_about(AclResource resource, std::string_view name, auto visit) const {
  const auto visit_named = [&](std::string_view stem, bool is_wildcard) {
    const auto first = all_.lower_bound(first_named(resource, stem));
    for (auto acl = first; acl != all_.end() && acl->resource == resource && acl->name == stem; ++acl) {
      if (is_wildcard ? acl->pattern == AclPattern::literal : covers(*acl, name)) visit(*acl);
    }
    return first;
  };
  visit_named("*", true);
  for (std::string_view stem = name.substr(0, max_text); !stem.empty();) {
    const auto first = visit_named(stem, false);
    if (first == all_.begin() || std::prev(first)->resource != resource) return;
    stem = {stem.begin(), std::ranges::mismatch(stem, std::prev(first)->name).in1};
  }
}

Ruling Acls::rule(Asker asker, AclOperation operation, AclResource resource, std::string_view name) const {
  bool guarded = false, allowed = false, denied = false;
  for_each_about(resource, name, [&](const Acl& acl) {
    guarded = true;
    if (speaks_of(acl, asker, operation)) (acl.permission == AclPermission::allow ? allowed : denied) = true;
  });
  if (!guarded) return Ruling::unguarded;
  return allowed && !denied ? Ruling::allowed : Ruling::denied;
}

bool Acls::allows_any(Asker asker, AclOperation operation, AclResource resource) const {
  return std::ranges::any_of(all_, [&](const Acl& acl) {
    if (acl.resource != resource || acl.permission != AclPermission::allow || !speaks_of(acl, asker, operation))
      return false;
    // No topic has a zero byte in its name, so no ACL is about this one alone.
    return rule(asker, operation, resource, acl.pattern == AclPattern::prefixed ? acl.name + '\0' : acl.name) ==
           Ruling::allowed;
  });
}

Status validate(const Acl& acl) {
  const auto refuse = [](std::string_view fault, std::string fix = {}) {
    return fail(ErrorCode::invalid_request, fmt::format("an ACL {}", fault), std::move(fix));
  };
  if (!is_from(AclResource::topic, acl.resource)) return refuse("needs a kind of resource");
  if (!is_from(AclPattern::literal, acl.pattern)) return refuse("needs a literal or prefixed pattern");
  if (!is_from(AclOperation::all, acl.operation)) return refuse("needs an operation");
  if (!is_from(AclPermission::deny, acl.permission)) return refuse("must allow or deny");
  if (acl.name.empty()) return refuse("needs the name of a resource", "use * for all");
  if (std::max({acl.name.size(), acl.principal.size(), acl.host.size()}) > Acls::max_text) {
    return refuse(fmt::format("cannot have a name, principal or host above {} bytes", Acls::max_text));
  }
  if (acl.resource == AclResource::cluster && acl.name != protocol::cluster_resource_name) {
    return refuse(fmt::format("on the cluster must name {}", protocol::cluster_resource_name));
  }
  if (!acl.principal.contains(':'))
    return refuse(fmt::format("cannot be for {}", quote(acl.principal)), "write a principal like User:alice");
  in6_addr address{};
  if (acl.host != "*" && ::inet_pton(acl.host.contains(':') ? AF_INET6 : AF_INET, acl.host.c_str(), &address) != 1) {
    return refuse(fmt::format("for the host {} would never apply", quote(acl.host)), "give one IP address, or *");
  }
  return {};
}

Status validate(const AclFilter& filter) {
  const bool is_known = is_from(AclResource::any, filter.resource) && is_from(AclPattern::any, filter.pattern) &&
                        is_from(AclOperation::any, filter.operation) && is_from(AclPermission::any, filter.permission);
  return is_known ? Status{} : fail(ErrorCode::invalid_request, "a filter of ACLs has a number that means nothing");
}

std::span<const std::string_view> words_of(AclResource) {
  static constexpr std::array words{
      "unknown"sv, "any"sv, "topic"sv, "group"sv, "cluster"sv, "transactional-id"sv, "delegation-token"sv, "user"sv};
  return words;
}

std::span<const std::string_view> words_of(AclPattern) {
  static constexpr std::array words{"unknown"sv, "any"sv, "match"sv, "literal"sv, "prefixed"sv};
  return words;
}

std::span<const std::string_view> words_of(AclOperation) {
  static constexpr std::array words{"unknown"sv,
                                    "any"sv,
                                    "all"sv,
                                    "read"sv,
                                    "write"sv,
                                    "create"sv,
                                    "delete"sv,
                                    "alter"sv,
                                    "describe"sv,
                                    "cluster-action"sv,
                                    "describe-configs"sv,
                                    "alter-configs"sv,
                                    "idempotent-write"sv,
                                    "create-tokens"sv,
                                    "describe-tokens"sv,
                                    "two-phase-commit"sv};
  return words;
}

std::span<const std::string_view> words_of(AclPermission) {
  static constexpr std::array words{"unknown"sv, "any"sv, "deny"sv, "allow"sv};
  return words;
}

}  // namespace klog::security
