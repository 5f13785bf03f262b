#include "txn/coordinator.h"

#include "metadata/topic_name.h"

namespace klog::txn {
namespace {

constexpr Duration transaction_commit_timeout = 5s;

}  // namespace

Coordinator::Coordinator(const Parts& parts)
    : parts_{parts},
      exchange_{parts.runtime, parts.self, parts.peers, parts.control,
                [this](const Errand& errand, Callback<Outcomes> done) {
                  std::visit(Overloaded{[&](const Enlist& question) { enlist(question, std::move(done)); },
                                        [&](const Mark& order) { mark(order, std::move(done)); }},
                             errand);
                }},
      surroundings_{
          .parts = {parts.runtime, parts.control, exchange_},
          .config = parts.config,
          .take_producer_id = parts.take_producer_id,
          .check_room = [this] { return host_.check_room(parts_.config.max_ids, "transaction.coordinator.max.ids"); }},
      host_{{.runtime = parts.runtime,
             .control = parts.control,
             .replicas = parts.replicas,
             .topic = metadata::transactions_topic,
             .commit_timeout = transaction_commit_timeout,
             .make_machine =
                 [this](coordinator::Journal& journal) { return std::make_unique<Shard>(surroundings_, journal); }}},
      gate_{parts.config, parts.control, exchange_} {}

void Coordinator::follow(const metadata::Changes& changes) {
  exchange_.follow(changes);
  host_.follow(changes);
}

void Coordinator::handle(const std::string& id, Request request, Shard::Done done) {
  if (id.empty()) return done(fail(ErrorCode::invalid_request));
  host_.with_machine(id, [id, request = std::move(request),
                          done = std::move(done)](const Result<coordinator::Machine*>& found) mutable {
    if (!found) return done(fail(found.error()));
    static_cast<Shard&>(**found).handle(id, std::move(request), std::move(done));
  });
}

void Coordinator::enlist(const Enlist& question, Callback<Outcomes> done) {
  std::vector<TopicPartition> names;
  for (const metadata::PartitionKey key : question.partitions) {
    // The leader may have heard of it first. Added now, it could pass for deleted when its marker is due.
    if (parts_.control.image().partition(key) == nullptr) {
      return done(Outcomes(question.partitions.size(), ErrorCode::unknown_topic_or_partition));
    }
    names.push_back({parts_.control.image().topic(key.topic)->name, key.partition});
  }
  Request request = question.adds ? Request{Add{question.producer, names}} : Verify{question.producer};
  handle(question.transactional_id, std::move(request),
         [names = std::move(names), done = std::move(done)](const Result<Transaction>& transaction) mutable {
           if (!transaction) return done(Outcomes(names.size(), transaction.error().code));
           Outcomes outcomes;
           for (const TopicPartition& name : names) {
             outcomes.push_back(transaction->partitions.contains(name) ? ErrorCode::none
                                                                       : ErrorCode::transaction_abortable);
           }
           done(std::move(outcomes));
         });
}

void Coordinator::mark(const Mark& order, Callback<Outcomes> done) {
  struct Progress {
    Outcomes outcomes;
    std::size_t missing;
    Callback<Outcomes> done;
  };
  const std::size_t count = order.partitions.size();
  const auto progress = std::make_shared<Progress>(Outcomes(count), count, std::move(done));
  for (std::size_t i = 0; i < count; ++i) {
    const auto note = [progress, i](ErrorCode outcome) {
      progress->outcomes[i] = outcome;
      if (--progress->missing == 0) progress->done(std::move(progress->outcomes));
    };
    const auto& [key, leader_epoch] = order.partitions[i];
    const std::shared_ptr<replication::Partition> partition = parts_.replicas.find(key);
    if (partition && partition->check_leader(leader_epoch) == ErrorCode::none) {
      write_marker(*partition, order.verdict, parts_.runtime.clock.wall_time(), note);
    } else {
      note(ErrorCode::not_leader_or_follower);
    }
  }
}

}  // namespace klog::txn
