#include "security/acls.h"

#include "support/test.h"

namespace klog::security {
namespace {

using enum AclOperation;
constexpr Asker alice{"User:alice", "10.0.0.1"};

Acl on_topic(std::string name, AclOperation operation, AclPermission permission = AclPermission::allow,
             AclPattern pattern = AclPattern::literal) {
  return {AclResource::topic, std::move(name), pattern, "User:alice", "*", operation, permission};
}

Acls acls_of(std::initializer_list<Acl> some) {
  Acls acls;
  for (const Acl& acl : some) acls.add(acl);
  return acls;
}

Ruling ruling(const Acls& acls, AclOperation operation, std::string_view topic, Asker asker = alice) {
  return acls.rule(asker, operation, AclResource::topic, topic);
}

}  // namespace

TEST_CASE("an ACL is about its name, its prefix, or with a star all names") {
  const Acls acls =
      acls_of({on_topic("orders", read), on_topic("shop.", write, AclPermission::allow, AclPattern::prefixed)});
  CHECK(ruling(acls, read, "orders") == Ruling::allowed);
  CHECK(ruling(acls, write, "orders") == Ruling::denied);
  CHECK(ruling(acls, read, "orders2") == Ruling::unguarded);
  CHECK(ruling(acls, write, "shop.") == Ruling::allowed);
  CHECK(ruling(acls, write, "shop.carts") == Ruling::allowed);
  CHECK(ruling(acls, write, "shop") == Ruling::unguarded);
  CHECK(acls.rule(alice, read, AclResource::group, "orders") == Ruling::unguarded);
  CHECK(ruling(acls_of({on_topic("*", all)}), remove, "anything") == Ruling::allowed);
}

TEST_CASE("a denial beats any permission, even behind a longer prefix that does not match") {
  const Acls acls = acls_of({on_topic("abc", all), on_topic("a", read, AclPermission::deny, AclPattern::prefixed),
                             on_topic("abb", read, AclPermission::allow, AclPattern::prefixed)});
  CHECK(ruling(acls, read, "abc") == Ruling::denied);
  CHECK(ruling(acls, write, "abc") == Ruling::allowed);
}

TEST_CASE("a permission implies the right to describe, and a denial does not take that away") {
  for (const AclOperation operation : {read, write, remove, alter})
    CHECK(ruling(acls_of({on_topic("t", operation)}), describe, "t") == Ruling::allowed);
  CHECK(ruling(acls_of({on_topic("t", create)}), describe, "t") == Ruling::denied);
  CHECK(ruling(acls_of({on_topic("t", alter_configs)}), describe_configs, "t") == Ruling::allowed);
  CHECK(ruling(acls_of({on_topic("t", write), on_topic("t", read, AclPermission::deny)}), describe, "t") ==
        Ruling::allowed);
}

TEST_CASE("an ACL binds its principal and its host, or with a star all") {
  Acl acl = on_topic("t", read);
  acl.host = "10.0.0.1";
  CHECK(ruling(acls_of({acl}), read, "t") == Ruling::allowed);
  CHECK(ruling(acls_of({acl}), read, "t", {"User:alice", "10.0.0.2"}) == Ruling::denied);
  CHECK(ruling(acls_of({acl}), read, "t", {"User:bob", "10.0.0.1"}) == Ruling::denied);
  acl.principal = "User:*";
  CHECK(ruling(acls_of({acl}), read, "t", {"User:bob", "10.0.0.1"}) == Ruling::allowed);
}

TEST_CASE("a permission that a denial covers is no right to write somewhere") {
  const Acl allowed = on_topic("shop.carts", write);
  const auto beside = [&](const Acl& other) {
    return acls_of({allowed, other}).allows_any(alice, write, AclResource::topic);
  };
  CHECK(beside(on_topic("shop", write, AclPermission::deny)));
  CHECK_FALSE(beside(on_topic("shop", write, AclPermission::deny, AclPattern::prefixed)));
  CHECK_FALSE(beside(on_topic("*", all, AclPermission::deny)));
}

TEST_CASE("an ACL that could never apply is refused") {
  CHECK(validate(on_topic("t", read)).has_value());
  CHECK(code_of(validate(on_topic("", read))) == ErrorCode::invalid_request);
  CHECK(code_of(validate(on_topic("t", any))) == ErrorCode::invalid_request);
  CHECK(code_of(validate(on_topic("t", read, AclPermission::allow, AclPattern::match))) == ErrorCode::invalid_request);
  Acl nameless = on_topic("t", read);
  nameless.principal = "alice";
  CHECK(code_of(validate(nameless)) == ErrorCode::invalid_request);
}

}  // namespace klog::security
