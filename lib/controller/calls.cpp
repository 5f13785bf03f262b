#include "controller/calls.h"

namespace klog::controller {
namespace {

Status check_count(std::size_t count, std::size_t limit, std::string_view what) {
  if (count <= limit) return {};
  return fail(ErrorCode::invalid_request, fmt::format("the request names {} {}", count, what),
              fmt::format("name at most {} at a time", limit));
}

Status check_size(const Request& request) {
  const Overloaded check{
      [](const ElectLeaders& each) -> Status {
        if (!each.topics) return {};
        std::size_t partitions = 0;
        for (const ElectLeaders::Topic& topic : *each.topics) partitions += topic.partitions.size();
        return check_count(std::max(partitions, each.topics->size()), max_cluster_partitions, "partitions");
      },
      [](const AlterSettings& each) -> Status {
        KLOG_TRY(check_count(each.resources.size(), max_request_topics, "topics and brokers"));
        std::size_t bytes = 0;
        for (const AlterSettings::Resource& resource : each.resources) {
          bytes += resource.topic.size();
          for (const AlterSettings::Edit& edit : resource.edits) bytes += 1 + edit.name.size() + edit.value.size();
        }
        return check_count(bytes, max_request_setting_bytes, "bytes of settings");
      },
      [](const MoveReplicas& each) { return check_count(each.moves.size(), max_request_partitions, "partitions"); },
      [](const CreateAcls& each) { return check_count(each.acls.size(), max_request_rules, "ACLs"); },
      [](const DeleteAcls& each) { return check_count(each.filters.size(), max_request_filters, "filters"); },
      [](const AlterUsers& each) { return check_count(each.changes.size(), max_request_rules, "users"); },
      [](const auto& each) -> Status {
        if constexpr (requires { each.topics; }) return check_count(each.topics.size(), max_request_topics, "topics");
        return {};
      }};
  return std::visit(check, request);
}

void mark_retried(Request& request) {
  const auto mark = [](auto& each) {
    if constexpr (requires { each.retried; }) each.retried = true;
  };
  std::visit(mark, request);
}

// An answer must be of the kind that was asked for, whoever sent it.
bool fits(const Request& request, const Response& response) {
  return std::visit([&]<class R>(const R&) { return std::holds_alternative<typename R::Response>(response); }, request);
}

}  // namespace

void Calls::add(Request request, Duration timeout, Callback<Result<Response>> done) {
  if (Status size = check_size(request); !size) {
    return runtime_.clock.defer(
        lifetime_.guard([done = std::move(done), error = std::move(size).error()]() mutable { done(fail(error)); }));
  }
  if (auto* create = std::get_if<CreateTopics>(&request)) {
    for (CreateTopics::Topic& topic : create->topics) topic.id = Uuid::random(runtime_.random);
  }
  const std::int64_t id = next_id_++;
  Open& call = open_.try_emplace(id, runtime_.clock, std::move(request), std::move(done)).first->second;
  call.deadline.after(timeout, [this, id, timeout] {
    finish(id, fail(ErrorCode::request_timed_out,
                    fmt::format("the controller did not answer within {} ms, and may still act", to_millis(timeout)),
                    "check that a majority of the controllers is up"));
  });
}

void Calls::send(const metadata::Broker& self, Callback<Call> send) {
  for (auto next = open_.lower_bound(next_to_send_); next != open_.end(); ++next) {
    auto& [id, call] = *next;
    if (call.answered) continue;
    if (auto* alter = std::get_if<AlterPartitions>(&call.request)) {
      alter->broker = self.id;
      alter->broker_epoch = self.epoch;
    }
    send({.id = id, .request = call.request});
    mark_retried(call.request);
  }
  next_to_send_ = next_id_;
}

void Calls::receive(Answer answer) {
  const auto call = open_.find(answer.id);
  if (call == open_.end()) return;
  const Response* response = std::get_if<Response>(&answer.outcome);
  if (response && !fits(call->second.request, *response)) return;
  call->second.answered = true;
  answers_.emplace(raft::Index{answer.index}, std::move(answer));
}

void Calls::complete(raft::Index applied) {
  while (!answers_.empty() && answers_.begin()->first <= applied) {
    Answer answer = std::move(answers_.extract(answers_.begin()).mapped());
    Response* response = std::get_if<Response>(&answer.outcome);
    finish(answer.id, response ? Result<Response>{std::move(*response)} : fail(std::get<Error>(answer.outcome)));
  }
}

void Calls::finish(std::int64_t id, Result<Response> result) {
  if (const auto call = open_.extract(id)) call.mapped().done(std::move(result));
}

}  // namespace klog::controller
