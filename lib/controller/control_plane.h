#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "config/broker_config.h"
#include "controller/requests.h"
#include "metadata/image.h"
#include "net/peer_server.h"
#include "runtime/runtime.h"

namespace klog::controller {

// A node's part in running the cluster: its Raft node, the committed metadata, the active controller while this node
// leads, and with the broker role the broker's session with whichever controller is active.
// Destroying it is as safe as a crash, and drops all callbacks.
// Threads: the loop only. No callback runs inside a call to this object; any may call it, and none may destroy it.
class ControlPlane {
 public:
  // What a broker registers with. A node without the broker role leaves it empty.
  struct BrokerStart {
    std::vector<metadata::Endpoint> endpoints;
    std::optional<BrokerEpoch> clean_epoch;  // From the clean-stop marker, if the last run left one.
  };
  struct Handlers {
    // After each batch of commits, before the calls that waited for them complete. The first call with current() true
    // says `everything`, as does one after a snapshot. image() never moves without this following in the same turn.
    Callback<const metadata::Changes&> on_change;
    // For choosing among replicas when none is clean. Asked only once current(), and only about a partition of this
    // broker that on_change has shown to have no leader.
    std::move_only_function<LogEnd(TopicId, PartitionId)> log_end;
    // The last call: the node must exit, without a clean-stop marker.
    Callback<const Error&> on_fatal;
  };

  // The caller has locked the data directory and has set `self.node` and `self.incarnation`; Raft fills in the rest.
  // `self` and `server` must outlive the result.
  static Result<std::unique_ptr<ControlPlane>> open(Runtime runtime, const config::BrokerConfig& config,
                                                    net::Identity& self, net::PeerServer& server, BrokerStart start,
                                                    Handlers handlers);
  virtual ~ControlPlane() = default;

  // Committed state only. The reference lasts as long as this object.
  virtual const metadata::Image& image() const = 0;
  // None until the cluster has formed.
  virtual Uuid cluster_id() const = 0;
  // The Raft leader, as far as this node knows.
  virtual std::optional<NodeId> active_controller() const = 0;
  // Raft's term, which rises with each election.
  virtual Epoch controller_epoch() const = 0;

  // This run's, once current(). It is what the clean-stop marker should hold; a run that never had one passes on the
  // `clean_epoch` that it was given.
  virtual std::optional<BrokerEpoch> broker_epoch() const = 0;
  // This run's registration is replayed, so image() may be acted on: before that it can be arbitrarily old. The broker
  // starts fenced, and asks to be unfenced once on_change has returned.
  bool current() const { return broker_epoch().has_value(); }
  // The controller answered within the session timeout, so it has not given this broker's partitions away unseen.
  virtual bool in_touch() const = 0;

  // Asks the active controller, following it through elections. It succeeds only once image() has replayed all that
  // the response reflects. It fails with `request_timed_out`, after which the request may yet take effect, or with
  // `invalid_request` if it is too large. Needs the broker role.
  template <class R>
  void call(R request, Duration timeout, Callback<Result<typename R::Response>> done) {
    submit(std::move(request), timeout, [done = std::move(done)](Result<Response> response) mutable {
      if (!response) return done(fail(std::move(response).error()));
      done(std::get<typename R::Response>(*std::move(response)));
    });
  }

  // For a clean stop: has this broker's partitions handed over and the broker fenced, then hands over Raft's
  // leadership. Keep serving until `done`, which comes within a few seconds, and soon if there is no quorum.
  // Call it once.
  virtual void stop(Callback<> done) = 0;

 private:
  virtual void submit(Request request, Duration timeout, Callback<Result<Response>> done) = 0;
};

}  // namespace klog::controller
