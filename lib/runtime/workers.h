#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

#include "base/callback.h"

namespace klog {

// Threads for work that can block or burn CPU. A job owns its inputs and touches nothing of the loop's.
// Threads: the loop calls in, and `done` comes back on the loop. Guard it with a Lifetime.
class Workers {
 public:
  // No lane waits for another. Each but the last runs its jobs one at a time, in order.
  enum class Lane : std::uint8_t {
    raft,     // Syncs of the metadata log, which must not queue behind partition data.
    commit,   // Syncs that a producer is waiting for.
    disk,     // Other syncs, checkpoints and deletions.
    compute,  // Large decompressions, and searches that read files.
    read,     // Records that have been at rest, on their way into the page cache.
    cleaner,  // Compaction, which can take minutes, and scrubbing.
    login,    // Checks of passwords, which strangers can ask for.
    remote,   // Calls to an object store, `remote_width` at a time.
  };
  static constexpr std::size_t remote_width = 8;

  virtual ~Workers() = default;

  virtual void submit(Lane lane, Callback<> job, Callback<> done) = 0;

  // As submit(), and hands what the job returns to `done`.
  void run(Lane lane, auto job, auto done) {
    auto outcome = std::make_shared<std::optional<std::invoke_result_t<decltype(job)&>>>();
    submit(
        lane, [outcome, job = std::move(job)]() mutable { outcome->emplace(job()); },
        [outcome, done = std::move(done)]() mutable { done(std::move(**outcome)); });
  }
};

}  // namespace klog
