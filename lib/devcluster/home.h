#pragma once

#include "devcluster/orders.h"
#include "devcluster/system.h"

namespace klog::devcluster {

// The private folder that stands for a dev cluster's name: STATE/dev-clusters/NAME. It holds the supervisor's socket,
// a lock that is held as long as any process of the cluster lives, and the path of the cluster's directory.
class Home {
 public:
  // Touches no file. Fails with `invalid_usage` for a name that would not be safe in a path.
  static Result<Home> of(std::string_view name);
  // For a broker, which only talks to the supervisor there.
  static Home at(const std::string& path);

  const std::string& name() const { return name_; }
  const std::string& path() const { return path_; }
  // "klog dev-cluster VERB", with the flag that names this cluster.
  std::string command(std::string_view verb) const;

  // These fail with `cluster_unreachable` if no supervisor runs. status() counts one that is shutting down as none.
  Result<ClusterStatus> send(const Order& order) const;
  Result<ClusterStatus> status() const;

  // Where the data is or, if there is none, where it goes by default.
  std::string directory() const;
  // Of the cluster, running or down. Fails with `not_found` if there is none.
  Result<Layout> stored_layout() const;

  // Makes the folder if need be. Fails with `in_use` while the cluster runs. The calls below need the lock.
  Result<Descriptor> lock() const;
  Status remember(const std::string& directory) const;
  void remove() const;

 private:
  std::unexpected<Error> not_running() const;

  std::string name_, path_, default_directory_;
};

}  // namespace klog::devcluster
