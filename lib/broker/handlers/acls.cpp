// DescribeAcls, CreateAcls and DeleteAcls.
#include "broker/admin.h"
#include "broker/handlers.h"
#include "broker/spoil.h"

namespace klog::broker {
namespace {

// ACLs that nothing enforces would only mislead.
bool has_authorizer(const Broker& broker, const auto& request, auto& reply) {
  if (broker.config().has_authorizer) return true;
  reply.send(refusal_of(request, {ErrorCode::security_disabled,
                                  "this broker enforces no ACLs; set authorizer.class.name on every node"}));
  return false;
}

}  // namespace

void handle(Broker& broker, const DescribeAclsRequest& request, Reply<DescribeAclsResponse> reply) {
  if (!has_authorizer(broker, request, reply)) return;
  DescribeAclsResponse response;
  if (const Status valid = security::validate(request.filter); !valid) {
    set_error(response, valid.error());
    return reply.send(response);
  }
  auto& resources = response.resources;
  for (const Acl& acl : broker.image().acls().matching(request.filter)) {
    const bool is_new = resources.empty() || resources.back().resource_type != acl.resource ||
                        resources.back().resource_name != acl.name || resources.back().pattern_type != acl.pattern;
    if (is_new) resources.push_back({acl.resource, acl.name, acl.pattern});
    resources.back().acls.push_back({acl.principal, acl.host, acl.operation, acl.permission});
  }
  reply.send(response);
}

void handle(Broker& broker, const CreateAclsRequest& request, Reply<CreateAclsResponse> reply) {
  if (!has_authorizer(broker, request, reply)) return;
  auto done = [count = request.creations.size(),
               reply = std::move(reply)](const Result<controller::Outcomes>& created) mutable {
    CreateAclsResponse response;
    response.results.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (const std::optional<Error> error = outcome_at(created, i)) set_error(response.results[i], *error);
    }
    reply.send(response);
  };
  ask_controller(broker, controller::CreateAcls{request.creations}, usual_timeout_ms, std::move(done));
}

void handle(Broker& broker, const DeleteAclsRequest& request, Reply<DeleteAclsResponse> reply) {
  if (!has_authorizer(broker, request, reply)) return;
  auto done = [request, reply = std::move(reply)](const Result<controller::DeleteAcls::Response>& deleted) mutable {
    if (!deleted) return reply.send(refusal_of(request, {deleted.error().code, deleted.error().message()}));
    DeleteAclsResponse response;
    for (const auto& [error, acls] : deleted->filters) {
      DeleteAclsResponse::Outcome& result = response.filter_results.emplace_back();
      if (error) set_error(result, *error);
      for (const Acl& acl : acls) result.matching_acls.push_back({.acl = acl});
    }
    reply.send(response);
  };
  ask_controller(broker, controller::DeleteAcls{request.filters}, usual_timeout_ms, std::move(done));
}

}  // namespace klog::broker
