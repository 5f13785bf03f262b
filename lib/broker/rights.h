#pragma once

#include <optional>
#include <string>

#include "broker/reply.h"
#include "security/acls.h"

namespace klog::broker {

class Broker;

// What one client may do, by the ACLs as they are at each question. Without an authorizer that is everything.
// Threads: the loop only. The broker and the caller must outlive it.
class Rights {
 public:
  using Operation = protocol::AclOperation;
  using Resource = protocol::AclResource;

  Rights(Broker& broker, const Caller& caller);

  bool are_unlimited() const { return unlimited_; }
  bool allow(Operation operation, Resource resource, std::string_view name) const;
  bool allow_on_cluster(Operation operation) const {
    return allow(operation, Resource::cluster, protocol::cluster_resource_name);
  }
  // By id if there is one. An id that names no topic is allowed, as the handler will say that it is unknown.
  bool allow_on_topic(Operation operation, std::string_view name, TopicId id = {}) const;
  bool allow_on_some_topic(Operation operation) const;
  // A bit for each operation, as responses list them.
  std::int32_t operations_on(Resource resource, std::string_view name) const;

  // Counts a refusal, logs it now and then, and gives the words for the client.
  std::string refuse(Operation operation, Resource resource, std::string_view name) const;

 private:
  Broker& broker_;
  const Caller& caller_;
  bool unlimited_;
};

}  // namespace klog::broker
