// LeaveGroup: one member, and from v3 several, each with its own outcome.
#include "broker/groups.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

// Each may cost a look at every member, and a write, all in one turn of the loop.
constexpr std::size_t max_leavers = 10'000;

}  // namespace

void handle(Broker& broker, const LeaveGroupRequest& request, Reply<LeaveGroupResponse> reply) {
  if (request.group_id.empty()) return reply.send({.error = ErrorCode::invalid_group_id});
  if (request.members.size() > max_leavers) return reply.send({.error = ErrorCode::invalid_request});
  auto decide = [request, names_one = reply.version() < 3](group::Shard& shard) {
    const auto leave = [&](const LeaveGroupRequest::Member& leaver) {
      const Status left = shard.leave(request.group_id, leaver);
      return left ? ErrorCode::none : left.error().code;
    };
    LeaveGroupResponse response;
    if (names_one) response.error = leave({.member_id = request.member_id});
    for (const LeaveGroupRequest::Member& leaver : request.members) {
      response.members.push_back({leaver.member_id, leaver.group_instance_id, leave(leaver)});
    }
    return response;
  };
  broker.groups()->run<LeaveGroupResponse>(request.group_id, std::move(decide),
                                           [reply = std::move(reply)](const Result<LeaveGroupResponse>& left) mutable {
                                             reply.send(left ? *left : LeaveGroupResponse{.error = left.error().code});
                                           });
}

}  // namespace klog::broker
