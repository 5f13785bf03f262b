#include "broker/rights.h"

#include "base/strings.h"
#include "broker/broker.h"

namespace klog::broker {

Rights::Rights(Broker& broker, const Caller& caller)
    : broker_{broker},
      caller_{caller},
      unlimited_{!broker.config().has_authorizer || broker.config().super_users.contains(caller.principal)} {}

bool Rights::allow(Operation operation, Resource resource, std::string_view name) const {
  if (unlimited_) return true;
  const security::Asker asker{caller_.principal, caller_.host, broker_.config().allows_unguarded};
  return broker_.image().acls().allows(asker, operation, resource, name);
}

bool Rights::allow_on_topic(Operation operation, std::string_view name, TopicId id) const {
  if (!id || unlimited_) return allow(operation, Resource::topic, name);
  const metadata::Topic* topic = broker_.image().topic(id);
  if (topic == nullptr && operation == Operation::remove) return false;  // The controller may know it.
  return (topic == nullptr || allow(operation, Resource::topic, topic->name)) &&
         (name.empty() || allow(operation, Resource::topic, name));
}

bool Rights::allow_on_some_topic(Operation operation) const {
  // No topic has an empty name, so only a wildcard speaks of it.
  return allow(operation, Resource::topic, "") ||
         broker_.image().acls().allows_any({caller_.principal, caller_.host}, operation, Resource::topic);
}

std::int32_t Rights::operations_on(Resource resource, std::string_view name) const {
  const auto allowed_among = [&](std::initializer_list<Operation> operations) {
    std::int32_t bits = 0;
    for (const Operation each : operations) bits |= allow(each, resource, name) ? 1 << static_cast<int>(each) : 0;
    return bits;
  };
  using enum Operation;
  if (resource == Resource::topic)
    return allowed_among({read, write, create, remove, alter, describe, describe_configs, alter_configs});
  if (resource == Resource::group) return allowed_among({read, remove, describe, describe_configs, alter_configs});
  if (!allow_on_cluster(describe)) return 0;
  return allowed_among({create, alter, describe, cluster_action, describe_configs, alter_configs, idempotent_write});
}

std::string Rights::refuse(Operation operation, Resource resource, std::string_view name) const {
  const std::string subject =
      resource == Resource::cluster ? "the cluster" : fmt::format("{} {}", security::word_for(resource), quote(name));
  std::string words = fmt::format("{} is not allowed to {} on {}", printable(caller_.principal),
                                  to_upper(security::word_for(operation)), subject);
  broker_.gatekeeper().note_denial(fmt::format("{}, from {}", words, caller_.host));
  return words;
}

}  // namespace klog::broker
