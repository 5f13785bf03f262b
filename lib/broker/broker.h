#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "broker/data_directory.h"
#include "broker/gatekeeper.h"
#include "broker/producer_ids.h"
#include "config/broker_config.h"
#include "controller/control_plane.h"
#include "log/store.h"
#include "net/client_server.h"
#include "replication/replicas.h"

namespace klog::group {
class Coordinator;
}
namespace klog::tiered {
class ObjectStore;
class Tiering;
}  // namespace klog::tiered
namespace klog::txn {
class Coordinator;
}

namespace klog::broker {

class Saboteur;

// What clients have asked of a broker since it started.
struct Traffic {
  std::vector<Latencies> requests;  // In the order of served_apis().
  std::int64_t records_in = 0, bytes_in = 0, bytes_out = 0, refused_batches = 0;
};

// One node of a cluster: a broker, a controller, or both. It assembles the parts, starts them and stops them.
// Destroying it without stop() is a crash.
// Threads: the loop only.
class Broker {
 public:
  struct Handlers {
    // Optional. The node has joined its cluster, and a broker now serves clients.
    Callback<> on_ready;
    // The node cannot go on safely. Destroy it, from outside this call and without stop().
    Callback<const Error&> on_fatal;
    Saboteur* saboteur = nullptr;                       // Only in a dev cluster.
    std::shared_ptr<tiered::ObjectStore> object_store;  // For the simulator, in place of remote.storage.url.
  };

  // Takes its ports and its directory and recovers its logs, which blocks. Joining the cluster follows on the loop.
  static Result<std::unique_ptr<Broker>> start(Runtime runtime, config::BrokerConfig config, Handlers handlers);

  ~Broker();

  // Hands leadership over, makes everything durable and marks the stop as clean. Destroy the broker after `done`,
  // from outside that call.
  void stop(Callback<Status> done);

  Runtime runtime() const { return runtime_; }
  const config::BrokerConfig& config() const { return config_; }
  NodeId id() const { return config_.node_id; }
  Saboteur* saboteur() const { return handlers_.saboteur; }
  bool is_ready() const { return ready_; }
  bool is_stopping() const { return stopping_; }
  // The addresses that the client listeners are bound to.
  const std::vector<metadata::Endpoint>& bound_endpoints() const { return bound_; }

  controller::ControlPlane& control() const { return *control_; }
  const metadata::Image& image() const { return control_->image(); }
  // Null without the broker role, and late in stop(). Requests are handled only while there is one.
  replication::Replicas* replicas() const { return replicas_.get(); }
  // These are null when replicas() is.
  tiered::Tiering* tiering() const { return tiering_.get(); }
  group::Coordinator* groups() const { return groups_.get(); }
  txn::Coordinator* transactions() const { return transactions_.get(); }
  ProducerIds& producer_ids() { return *producer_ids_; }
  Gatekeeper& gatekeeper() { return *gatekeeper_; }
  // Of each listener that speaks TLS, by its name.
  const std::map<std::string, std::shared_ptr<net::Certificates>>& certificates() const { return certificates_; }
  Traffic& traffic() { return traffic_; }
  std::size_t connection_count() const { return clients_ ? clients_->connection_count() : 0; }
  // Guards callbacks that use the broker to answer a request.
  const Lifetime& serving() const { return serving_; }

 private:
  Broker(Runtime runtime, config::BrokerConfig config, Handlers handlers);

  Status open_object_store();
  Status load_secrets();
  Status listen();
  Status open_storage();
  Status join_cluster();
  std::vector<metadata::Endpoint> advertised_endpoints() const;
  void follow_or_fail(const metadata::Changes& changes);
  Status follow_metadata(const metadata::Changes& changes);
  controller::LogEnd log_end(TopicId topic, PartitionId partition) const;
  void close_storage(Callback<Status> done);
  void fail_fatally(const Error& error);

  Runtime runtime_;
  config::BrokerConfig config_;
  Handlers handlers_;
  bool ready_ = false, stopping_ = false;
  bool failed_ = false;

  // Each may use those above it.
  net::Identity identity_;
  std::optional<Gatekeeper> gatekeeper_;
  std::map<std::string, std::shared_ptr<net::Certificates>> certificates_;
  Traffic traffic_;
  std::optional<DataDirectory> directory_;
  std::optional<BrokerEpoch> clean_epoch_;
  std::unique_ptr<log::Store> store_;
  std::unique_ptr<net::PeerServer> peers_;
  std::unique_ptr<controller::ControlPlane> control_;
  std::unique_ptr<replication::Replicas> replicas_;
  std::unique_ptr<tiered::Tiering> tiering_;
  std::unique_ptr<group::Coordinator> groups_;
  std::optional<ProducerIds> producer_ids_;
  std::unique_ptr<txn::Coordinator> transactions_;
  std::optional<net::ClientServer> clients_;
  std::vector<metadata::Endpoint> bound_;
  Lifetime serving_;
};

}  // namespace klog::broker
