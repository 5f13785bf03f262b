// A dev cluster's life, from `up` to `down`. Threads: the process must have only one, as it forks.
#pragma once

#include "devcluster/plan.h"
#include "devcluster/process.h"
#include "devcluster/readiness.h"
#include "devcluster/supervisor.h"
#include "devcluster/sweeper.h"

namespace klog::devcluster {

struct Launch {
  Ready ready;
  std::optional<Leash> leash;  // None if the cluster was running already.
  bool is_new = false;         // Its data did not exist before.
};

// Starts the cluster unless it runs, and returns when it is ready. After a failure, all is as it was before.
Result<Launch> up(const Home& home, const UpOptions& options);

struct TemporaryLaunch {
  Sweeper sweeper;  // Unless it is dismissed, it takes the cluster down and deletes a new one's data.
  Launch launch;
};
// As up(), for one command's use: on free ports and in a temporary directory unless `options` say otherwise, under a
// name that is not in use.
Result<TemporaryLaunch> up_temporary(const Home& home, UpOptions options);
std::string temporary_name();

// Returns when the cluster was taken down (with 0), or when SIGINT or SIGTERM arrives (with its number).
// `announce` runs first, once those signals can no longer be missed.
Result<int> wait_in_foreground(const Leash& leash, const std::function<void()>& announce);

enum class Data : std::uint8_t {
  keep,
  disown,  // Kept, while the name is given up.
  wipe,
};
struct Downed {
  bool was_running = false;
  bool wiped = false;
};
// Returns when no process of the cluster is left. That there is nothing to do is no error.
Result<Downed> down(const Home& home, Data data);

// What points clients and later commands at the cluster.
Result<Variables> variables_of(const Home& home, const Layout& layout);
std::string bootstrap_text(const Layout& layout);

}  // namespace klog::devcluster
