#include "broker/broker.h"

#include "broker/dispatch.h"
#include "broker/peer_credentials.h"
#include "config/endpoints.h"
#include "group/coordinator.h"
#include "tiered/tiering.h"
#include "txn/coordinator.h"

namespace klog::broker {
namespace {

net::ClientLimits client_limits(const config::BrokerConfig& config, std::size_t descriptor_limit) {
  constexpr std::size_t default_queued_bytes = std::size_t{512} << 20;
  return {.request_bytes = static_cast<std::size_t>(config.max_request_bytes),
          .queued_bytes = config.queued_request_bytes > 0 ? static_cast<std::size_t>(config.queued_request_bytes)
                                                          : default_queued_bytes,
          .connections = std::min(static_cast<std::size_t>(config.max_connections), descriptor_limit / 2),
          .idle_time = config.connection_idle_time > Duration{} ? config.connection_idle_time : forever};
}

}  // namespace

Broker::Broker(Runtime runtime, config::BrokerConfig config, Handlers handlers)
    : runtime_{runtime},
      config_{std::move(config)},
      handlers_{std::move(handlers)},
      identity_{.node = config_.node_id, .incarnation = Uuid::random(runtime.random)},
      traffic_{.requests = std::vector<Latencies>(served_apis().size())} {}

Broker::~Broker() = default;

Result<std::unique_ptr<Broker>> Broker::start(Runtime runtime, config::BrokerConfig config, Handlers handlers) {
  runtime.logger.set_level(config.log_level);
  runtime.logger.set_format(config.log_format);
  for (const std::string& warning : config.warnings) runtime.logger.warn("{}", warning);
  std::unique_ptr<Broker> broker{new Broker{runtime, std::move(config), std::move(handlers)}};
  KLOG_TRY(broker->open_object_store());
  KLOG_TRY(broker->load_secrets());
  // Ports come first: a start that fails on one has then not touched the disk.
  KLOG_TRY(broker->listen());
  KLOG_TRY(broker->open_storage());
  KLOG_TRY(broker->join_cluster());
  return broker;
}

Status Broker::open_object_store() {
  if (handlers_.object_store || !config_.is_broker) return {};
  handlers_.object_store =
      KLOG_TRY(config_.tiering.url.empty() ? tiered::absent_store() : tiered::open_store(config_.tiering));
  return {};
}

Status Broker::load_secrets() {
  identity_.credentials = KLOG_TRY(load_peer_credentials(runtime_, config_));
  if (config_.peer_tls) certificates_[config_.peer_listener_name] = identity_.credentials.as_server;
  Gatekeeper gatekeeper = KLOG_TRY(Gatekeeper::make(runtime_, config_));
  gatekeeper_.emplace(std::move(gatekeeper));
  return {};
}

Status Broker::listen() {
  clients_.emplace(runtime_, client_limits(config_, runtime_.disk.descriptor_limit()),
                   [this](const std::string& listener, const Connection& connection) {
                     return converse(*this, listener, connection);
                   });
  for (const config::ClientListener& listener : config_.listeners) {
    std::shared_ptr<net::Certificates> certificates;
    if (const auto& tls = listener.security.tls) {
      certificates =
          KLOG_TRY(net::Certificates::load(runtime_, TlsContext::Role::server, *tls, listener.advertised.host));
      certificates_[listener.name] = certificates;
    }
    Result<Address> address = clients_->listen(listener.name, listener.bind, certificates);
    if (!address && address.error().code == ErrorCode::in_use) {
      address.error().fix = "stop what listens there, or choose another port with --port or listeners";
    }
    const Address bound = KLOG_TRY(std::move(address));
    bound_.push_back({.listener = listener.name, .address = bound});
    // On most machines "localhost" is ::1 first, and librdkafka's tools give up when that refuses.
    if (bound.host == "127.0.0.1" && (saboteur() != nullptr || !config_.given.contains("listeners")))
      std::ignore = clients_->listen(listener.name, {"::1", bound.port}, certificates);
    if (config::is_loopback(listener.bind.host)) continue;
    if (!listener.security.authenticates()) {
      runtime_.logger.warn(
          "{} is open beyond loopback: whoever reaches it can {}", bound,
          config_.has_authorizer ? "do all that User:ANONYMOUS may" : "read, write and delete everything");
    } else if (!listener.security.tls) {
      runtime_.logger.warn("{} is open beyond loopback without TLS: its logins and records can be overheard", bound);
    }
  }
  peers_ = KLOG_TRY(net::PeerServer::listen(runtime_, identity_, config_.peer_listener));
  if (!config::is_loopback(config_.peer_listener.host) && identity_.credentials.secrets.empty()) {
    runtime_.logger.warn("{} is open beyond loopback: whoever reaches it can act as a node; set peer.secret.file",
                         peers_->address());
  }
  if (const auto self = config_.voters.find(id()); self != config_.voters.end() && self->second.port == 0) {
    self->second.port = peers_->address().port;
  }
  return {};
}

Status Broker::open_storage() {
  directory_ = KLOG_TRY(DataDirectory::open(runtime_.disk, config_.data_directory, id()));
  if (!config_.is_broker) return {};
  const std::optional<DataDirectory::CleanStop> clean_stop = KLOG_TRY(directory_->take_clean_stop());
  log::StoreOptions options{.directory = config_.data_directory,
                            .stopped_cleanly = clean_stop.has_value(),
                            .on_fatal = [this](const Error& error) { fail_fatally(error); },
                            .checkpoint_interval = config_.checkpoint_interval,
                            .high_watermark_interval = config_.high_watermark_interval,
                            .producer_expiry = config_.producer_expiry,
                            .retention_interval = config_.retention_check_interval,
                            .cleaner_backoff = config_.cleaner_backoff,
                            .scrub_interval = config_.scrub_interval,
                            .scrub_bytes_per_second = config_.scrub_bytes_per_second,
                            .most_kept_free = static_cast<std::uint64_t>(config_.min_free_bytes),
                            .max_cleaner_bytes = static_cast<std::size_t>(config_.cleaner_buffer_bytes)};
  store_ = KLOG_TRY(log::Store::open(runtime_, std::move(options)));
  if (clean_stop && store_->is_whole()) {
    clean_epoch_ = clean_stop->broker_epoch;
  } else if (clean_stop) {
    runtime_.logger.warn("a partition may be missing from {}, so this node leads only once it has caught up",
                         config_.data_directory);
  }
  return {};
}

Status Broker::join_cluster() {
  controller::ControlPlane::BrokerStart start{.endpoints = advertised_endpoints(), .clean_epoch = clean_epoch_};
  controller::ControlPlane::Handlers handlers{
      .on_change = [this](const metadata::Changes& changes) { follow_or_fail(changes); },
      .log_end = [this](TopicId topic, PartitionId partition) { return log_end(topic, partition); },
      .on_fatal = [this](const Error& error) { fail_fatally(error); }};
  control_ = KLOG_TRY(
      controller::ControlPlane::open(runtime_, config_, identity_, *peers_, std::move(start), std::move(handlers)));
  if (!config_.is_broker) return {};
  producer_ids_.emplace(*control_);
  replicas_ = std::make_unique<replication::Replicas>(
      replication::Replicas::Parts{.runtime = runtime_,
                                   .config = config_,
                                   .self = identity_,
                                   .server = *peers_,
                                   .control = *control_,
                                   .store = *store_,
                                   .on_return = [this](const metadata::Changes& changes) { follow_or_fail(changes); }});
  tiering_ =
      std::make_unique<tiered::Tiering>(tiered::Parts{runtime_, config_, *control_, *replicas_, handlers_.object_store},
                                        [this](const metadata::Changes& changes) { follow_or_fail(changes); });
  groups_ = std::make_unique<group::Coordinator>(runtime_, config_.groups, *control_, *replicas_);
  transactions_ = std::make_unique<txn::Coordinator>(txn::Coordinator::Parts{
      .runtime = runtime_,
      .config = config_.transactions,
      .self = identity_,
      .peers = *peers_,
      .control = *control_,
      .replicas = *replicas_,
      .take_producer_id = [this](Callback<Result<ProducerId>> done) { producer_ids_->take(std::move(done)); }});
  return {};
}

std::vector<metadata::Endpoint> Broker::advertised_endpoints() const {
  std::vector<metadata::Endpoint> endpoints = bound_;
  for (std::size_t i = 0; i < endpoints.size(); ++i) {
    const Address& advertised = config_.listeners[i].advertised;
    endpoints[i].address.host = advertised.host;
    if (advertised.port != 0) endpoints[i].address.port = advertised.port;
  }
  return endpoints;
}

void Broker::follow_or_fail(const metadata::Changes& changes) {
  if (const Status followed = follow_metadata(changes); !followed) fail_fatally(followed.error());
}

Status Broker::follow_metadata(const metadata::Changes& changes) {
  if (failed_ || (config_.is_broker && (!control_->current() || !replicas_))) return {};
  KLOG_TRY(directory_->bind_to(control_->cluster_id()));
  if (config_.is_broker) {
    KLOG_TRY(replicas_->apply(changes));
    tiering_->follow(changes);
    groups_->follow(changes);
    transactions_->follow(changes);
    gatekeeper_->notice(image());
    // Until then Metadata would list no broker, or leave out the very one that answers.
    if (image().broker(id())->fenced) return {};
    clients_->open();
  }
  if (!std::exchange(ready_, true) && handlers_.on_ready) handlers_.on_ready();
  return {};
}

controller::LogEnd Broker::log_end(TopicId topic, PartitionId partition) const {
  const log::Log* log = store_->find(topic, partition);
  if (log == nullptr) return {};
  return {.last_epoch = or_none(log->last_batch_epoch()), .end_offset = log->end_offset()};
}

void Broker::stop(Callback<Status> done) {
  stopping_ = true;
  control_->stop([this, done = std::move(done)]() mutable { close_storage(std::move(done)); });
}

void Broker::close_storage(Callback<Status> done) {
  serving_.cancel();
  clients_.reset();
  transactions_.reset();
  groups_.reset();
  tiering_.reset();
  replicas_.reset();
  if (!store_) return done({});
  const std::optional<BrokerEpoch> epoch = control_->current() ? control_->broker_epoch() : clean_epoch_;
  store_->close([this, epoch, done = std::move(done)](const Status& closed) mutable {
    done(closed && !failed_ ? directory_->mark_clean_stop({.broker_epoch = epoch}) : closed);
  });
}

void Broker::fail_fatally(const Error& error) {
  if (!std::exchange(failed_, true)) handlers_.on_fatal(error);
}

}  // namespace klog::broker
