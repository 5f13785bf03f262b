// ACLs and users.
#include <ranges>

#include "base/strings.h"
#include "controller/decision.h"

namespace klog::controller {
namespace {

Status alter_user(const View& view, const AlterUsers::Change& change, bool retried, metadata::Records& records) {
  KLOG_TRY(security::check_user_name(change.user));
  const auto known = view.image.users().find(change.user);
  auto credentials = known != view.image.users().end() ? known->second : security::Users::mapped_type{};
  if (!change.removes) {
    KLOG_TRY(change.credential.check());
    if (credentials.empty() && view.image.users().size() + records.size() >= max_users) {
      return fail(ErrorCode::policy_violation, fmt::format("the cluster has its limit of {} users", max_users));
    }
    credentials[change.credential.mechanism] = change.credential;
  } else if (credentials.erase(change.credential.mechanism) == 0 && !retried) {
    return fail(ErrorCode::resource_not_found, fmt::format("user {} has no credential for {}", quote(change.user),
                                                           security::name_of(change.credential.mechanism)));
  }
  const auto each = std::views::values(credentials);
  records.emplace_back(metadata::UserChanged{change.user, {each.begin(), each.end()}});
  return {};
}

}  // namespace

Decision<Outcomes> decide(const View& view, const CreateAcls& request) {
  const std::set<security::Acl>& present = view.image.acls().all();
  Decision<Outcomes> decision;
  metadata::AclsChanged change;
  for (const security::Acl& acl : request.acls) {
    Status status = security::validate(acl);
    const bool is_new = status && !present.contains(acl);
    if (is_new && present.size() + change.added.size() >= security::Acls::max_count) {
      status = fail(ErrorCode::policy_violation,
                    fmt::format("the cluster has its limit of {} ACLs", security::Acls::max_count), "use prefixes");
    } else if (is_new) {
      change.added.push_back(acl);
    }
    decision.reply.add(status);
  }
  if (!change.added.empty()) decision.records.emplace_back(std::move(change));
  return decision;
}

Decision<DeleteAcls::Response> decide(const View& view, const DeleteAcls& request) {
  constexpr std::size_t most_at_once = 10'000;  // As in Kafka.
  Decision<DeleteAcls::Response> decision;
  metadata::AclsChanged change;
  for (const security::AclFilter& filter : request.filters) {
    DeleteAcls::Outcome& outcome = decision.reply.filters.emplace_back();
    if (const Status valid = security::validate(filter); !valid) {
      outcome.error = valid.error();
    } else if (auto found = view.image.acls().matching(filter); change.removed.size() + found.size() > most_at_once) {
      outcome.error =
          Error{ErrorCode::invalid_request, fmt::format("the request matches over {} ACLs", most_at_once), "narrow it"};
    } else {
      change.removed.insert(change.removed.end(), found.begin(), found.end());
      outcome.deleted = std::move(found);
    }
  }
  if (!change.removed.empty()) decision.records.emplace_back(std::move(change));
  return decision;
}

Decision<Outcomes> decide(const View& view, const AlterUsers& request) {
  Decision<Outcomes> decision;
  for (const AlterUsers::Change& change : request.changes)
    decision.reply.add(alter_user(view, change, request.retried, decision.records));
  return decision;
}

}  // namespace klog::controller
