#include "tools/voters.h"

#include <algorithm>
#include <thread>

namespace klog::tools {
namespace {

using client::QuorumInfo;

std::optional<QuorumInfo::Member> member_among(const std::vector<QuorumInfo::Member>& members, NodeId id) {
  const auto found = std::ranges::find(members, id, &QuorumInfo::Member::id);
  return found == members.end() ? std::nullopt : std::optional{*found};
}

bool votes_in(const QuorumInfo& quorum, NodeId id) {
  const auto voter = member_among(quorum.voters, id);
  return voter && voter->last_heard && !member_among(quorum.observers, id) &&
         voter->end_offset >= quorum.high_watermark;
}

}  // namespace

Status add_voter(AdminSession& session, NodeId id, const Address& address) {
  const QuorumInfo before = KLOG_TRY(session.admin.describe_quorum());
  KLOG_TRY(session.admin.add_voter(member_among(before.observers, id).value_or(QuorumInfo::Member{id}), address));
  for (const client::Deadline deadline{session.settings.timeout}; deadline.left() > Duration{};
       std::this_thread::sleep_for(50ms)) {
    const QuorumInfo quorum = KLOG_TRY(session.admin.describe_quorum());
    if (votes_in(quorum, id)) return {};
  }
  return fail(ErrorCode::request_timed_out, fmt::format("the controller has not reached node {} at {}", id, address),
              "see its log, and run this again with the right address");
}

Status remove_voter(AdminSession& session, NodeId id) {
  const QuorumInfo quorum = KLOG_TRY(session.admin.describe_quorum());
  return session.admin.remove_voter(member_among(quorum.voters, id).value_or(QuorumInfo::Member{id}));
}

}  // namespace klog::tools
