// DescribeUserScramCredentials and AlterUserScramCredentials.
#include "base/strings.h"
#include "broker/admin.h"
#include "broker/handlers.h"

namespace klog::broker {
namespace {

Error named_twice(std::string_view user) {
  return {ErrorCode::duplicate_resource, fmt::format("the request names user {} twice", quote(user))};
}

// What could be used to log in goes no further than this broker.
controller::AlterUsers::Change translate(const AlterUserScramCredentialsRequest::Upsertion& wanted) {
  const security::SaltedPassword password{wanted.mechanism, wanted.iterations, std::string{wanted.salt.view()},
                                          std::string{wanted.salted_password.view()}};
  security::Credential credential = security::Credential::of(password);
  if (password.bytes.size() != credential.stored_key.size())
    credential.stored_key.clear();  // The controller refuses that.
  return {wanted.name, std::move(credential)};
}

}  // namespace

void handle(Broker& broker, const DescribeUserScramCredentialsRequest& request,
            Reply<DescribeUserScramCredentialsResponse> reply) {
  const security::Users& users = broker.image().users();
  std::map<std::string, int> mentions;
  for (const auto& user : request.users.value_or(std::vector<DescribeUserScramCredentialsRequest::User>{}))
    ++mentions[user.name];
  if (mentions.empty()) {
    for (const auto& [name, credentials] : users) mentions[name] = 1;
  }
  DescribeUserScramCredentialsResponse response;
  for (const auto& [name, count] : mentions) {
    auto& result = response.results.emplace_back(name);
    const auto found = users.find(name);
    if (count > 1) {
      set_error(result, named_twice(name));
    } else if (found == users.end()) {
      set_error(result, {ErrorCode::resource_not_found, fmt::format("there is no user {}", quote(name))});
    } else {
      for (const auto& [mechanism, credential] : found->second)
        result.credential_infos.push_back({mechanism, credential.iterations});
    }
  }
  reply.send(response);
}

void handle(Broker& broker, const AlterUserScramCredentialsRequest& request,
            Reply<AlterUserScramCredentialsResponse> reply) {
  if (request.deletions.size() + request.upsertions.size() > controller::max_request_rules) {
    return reply.responder().close(fmt::format("a request alters over {} credentials", controller::max_request_rules));
  }
  std::map<std::string, std::vector<controller::AlterUsers::Change>> by_user;
  for (const auto& each : request.deletions)
    by_user[each.name].push_back({each.name, {each.mechanism}, /*removes=*/true});
  for (const auto& each : request.upsertions) by_user[each.name].push_back(translate(each));
  AlterUserScramCredentialsResponse response;
  controller::AlterUsers alteration;
  for (auto& [name, changes] : by_user) {
    auto& result = response.results.emplace_back(name);
    if (changes.size() > 1) {
      set_error(result, named_twice(name));
    } else if (changes.front().removes && broker.gatekeeper().has_static_user(name)) {
      set_error(result,
                {ErrorCode::policy_violation,
                 fmt::format("user {} is also in sasl.static.users, whose password would count again", quote(name)),
                 "remove it there first"});
    } else {
      alteration.changes.push_back(std::move(changes.front()));
    }
  }

  auto done = [response = std::move(response),
               reply = std::move(reply)](const Result<controller::Outcomes>& altered) mutable {
    std::size_t next = 0;
    for (auto& result : response.results) {
      if (result.error != ErrorCode::none) continue;
      if (const std::optional<Error> error = outcome_at(altered, next++)) set_error(result, *error);
    }
    reply.send(response);
  };
  ask_controller(broker, std::move(alteration), usual_timeout_ms, std::move(done));
}

}  // namespace klog::broker
