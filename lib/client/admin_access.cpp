#include <algorithm>

#include "base/strings.h"
#include "client/admin_steps.h"
#include "protocol/messages/alter_user_scram_credentials.h"
#include "protocol/messages/create_acls.h"
#include "protocol/messages/delete_acls.h"
#include "protocol/messages/describe_acls.h"
#include "protocol/messages/describe_user_scram_credentials.h"

namespace klog::client::steps {
namespace {

using protocol::Acl;

constexpr std::string_view acls_subject = "the list of ACLs";

void alter_user(Operation& operation, const Finish<void>& finish, const std::string& user,
                protocol::AlterUserScramCredentialsRequest request) {
  operation.ask(std::move(request), {}, [=, &operation](const protocol::AlterUserScramCredentialsResponse& response) {
    const std::string subject = "user " + quote(user);
    if (response.results.empty()) return operation.retry(unanswered(subject));
    if (went_well(operation, response.results[0], subject, if_repeated(operation, ErrorCode::resource_not_found)))
      finish({});
  });
}

}  // namespace

void list_acls(Operation& operation, const Finish<std::vector<Acl>>& finish, const protocol::AclFilter& filter) {
  operation.ask(
      protocol::DescribeAclsRequest{filter}, {}, [=, &operation](const protocol::DescribeAclsResponse& response) {
        if (!went_well(operation, response, acls_subject)) return;
        std::vector<Acl> acls;
        for (const auto& [resource, name, pattern, entries] : response.resources) {
          for (const auto& each : entries)
            acls.push_back({resource, name, pattern, each.principal, each.host, each.operation, each.permission_type});
        }
        std::ranges::sort(acls);
        finish(std::move(acls));
      });
}

void create_acls(Operation& operation, const Finish<void>& finish, const std::vector<Acl>& acls) {
  operation.ask(protocol::CreateAclsRequest{acls}, {}, [=, &operation](const protocol::CreateAclsResponse& response) {
    if (response.results.size() != acls.size()) return operation.retry(unanswered(acls_subject));
    if (std::ranges::all_of(response.results,
                            [&](const auto& each) { return went_well(operation, each, acls_subject); }))
      finish({});
  });
}

void delete_acls(Operation& operation, const Finish<std::vector<Acl>>& finish,
                 const std::vector<protocol::AclFilter>& filters) {
  operation.ask(protocol::DeleteAclsRequest{filters}, {},
                [=, &operation](const protocol::DeleteAclsResponse& response) {
                  std::set<Acl> deleted;
                  for (const auto& result : response.filter_results) {
                    if (!went_well(operation, result, acls_subject)) return;
                    for (const auto& match : result.matching_acls) {
                      if (!went_well(operation, match, acls_subject)) return;
                      deleted.insert(match.acl);
                    }
                  }
                  finish(std::vector<Acl>{deleted.begin(), deleted.end()});
                });
}

void list_users(Operation& operation, const Finish<UserInfos>& finish) {
  operation.ask(protocol::DescribeUserScramCredentialsRequest{}, {},
                [=, &operation](const protocol::DescribeUserScramCredentialsResponse& response) {
                  if (!went_well(operation, response, "the list of users")) return;
                  UserInfos users;
                  for (const auto& result : response.results) {
                    for (const auto& [mechanism, iterations] : result.credential_infos)
                      users[result.user][mechanism] = iterations;
                  }
                  finish(std::move(users));
                });
}

void set_credential(Operation& operation, const Finish<void>& finish, const std::string& user,
                    const security::SaltedPassword& password) {
  alter_user(
      operation, finish, user,
      {.upsertions = {{user, password.mechanism, password.iterations, Bytes{password.salt}, Bytes{password.bytes}}}});
}

void remove_credential(Operation& operation, const Finish<void>& finish, const std::string& user,
                       protocol::ScramMechanism mechanism) {
  alter_user(operation, finish, user, {.deletions = {{user, mechanism}}});
}

}  // namespace klog::client::steps
