#pragma once

#include <string_view>
#include <vector>

#include "coordinator/host.h"
#include "group/shard.h"
#include "metadata/topic_name.h"

namespace klog::group {

// The groups whose partitions of __consumer_offsets this broker leads.
// Threads: the loop only.
class Coordinator {
 public:
  // All of these outlive it.
  Coordinator(Runtime runtime, const config::GroupConfig& config, const controller::ControlPlane& control,
              replication::Replicas& replicas);

  // Call it right after the replicas have taken their roles.
  void follow(const metadata::Changes& changes);

  // Calls `start(shard, answer)` on the group's shard. What is given to `answer`, then or later, reaches `done` once
  // all that it could reflect is committed. `done` hears instead if this broker cannot serve the group.
  template <class T>
  void begin(std::string_view group, auto start, Callback<Result<T>> done) {
    host_.with_machine(
        group, [start = std::move(start), done = std::move(done)](const Result<coordinator::Machine*>& found) mutable {
          if (!found) return done(fail(found.error()));
          auto& shard = static_cast<Shard&>(**found);
          start(shard, [&journal = shard.journal(), done = std::move(done)](Result<T> outcome) mutable {
            coordinator::reply_on_commit(journal, std::move(outcome), std::move(done));
          });
        });
  }
  // The same, for what `decide(shard)` can answer at once.
  template <class T>
  void run(std::string_view group, auto decide, Callback<Result<T>> done) {
    begin<T>(
        group, [decide = std::move(decide)](Shard& shard, auto answer) mutable { answer(decide(shard)); },
        std::move(done));
  }

  // For what cannot wait. Fails as Host::find() does.
  Result<Shard*> find(std::string_view group) const;
  // Those that are loaded.
  std::vector<Shard*> shards() const { return host_.machines<Shard>(); }
  bool is_loading() const { return host_.is_loading(); }

 private:
  void schedule_expiry();

  Surroundings surroundings_;
  coordinator::Host host_;
  Timer expiry_;
};

}  // namespace klog::group
