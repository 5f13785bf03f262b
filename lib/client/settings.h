#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "base/time.h"
#include "client/partitioner.h"
#include "client/security.h"
#include "record/codec.h"

namespace klog::client {

// Who must have a record before it counts as written. The numbers are the wire's.
enum class Acks : std::int16_t { none = 0, leader = 1, all = -1 };

// Where a consumer goes when the log does not hold its position.
enum class OffsetReset : std::uint8_t { earliest, latest, fail };

// Under version 2 (KIP-890), brokers add partitions to a transaction themselves, and each one has an epoch of its own.
enum class TransactionVersion : std::uint8_t { v1 = 1, v2 = 2 };

// How a group's leader shares partitions out. assignors.h says what each does.
enum class Assignor : std::uint8_t { range, round_robin, sticky, cooperative_sticky };

// All that a producer, a consumer or an admin client can be told. docs/client.md gives the keys.
struct Settings {
  std::vector<Address> bootstrap;
  std::string client_id = "klog";
  Security security;
  Duration timeout = 30s;          // For an admin call with its retries, and for a consumer that cannot read.
  Duration request_timeout = 30s;  // A broker that is silent for this long loses its connection.
  Duration connect_timeout = 5s;
  Duration retry_backoff = 5ms;  // The first pause after a failure. Later ones grow, up to the maximum.
  Duration retry_backoff_max = 250ms;
  Duration metadata_max_age = 5min;
  std::function<void(std::string_view)> on_warning;  // Called on the loop. Without it, warnings go to the logger.
  bool awaits_first_contact = false;  // Otherwise a cluster that was never reached and refuses fails a call at once.
  bool read_only = false;             // Nothing is sent that would change the cluster. See read_only.h.
  std::string broker_host;            // If set, it replaces the host that each broker advertises.
  bool random_versions = false;       // For tests: each request takes any version that both sides know.

  Acks acks = Acks::all;
  std::optional<bool> idempotence;  // Unless set, on wherever the other settings allow it.
  record::Codec codec = record::Codec::none;
  Duration linger = 5ms;
  std::size_t batch_size = 1 << 20;        // Before compression. Batches stay within what a broker takes by default.
  std::size_t max_record_size = 64 << 20;  // Brokers hang up on a request above 100 MiB, without saying why.
  std::size_t buffer_memory = 32 << 20;
  std::size_t max_in_flight = 5;  // Requests to one broker.
  Duration delivery_timeout = 2min;
  bool auto_create_topics = true;  // By producing, where the broker allows it. Consumers never create topics.
  Partitioning partitioning = Partitioning::murmur2;
  CustomPartitioner partitioner;  // If set, it replaces `partitioning`.

  std::optional<std::string> transactional_id;  // Only a TransactionalProducer heeds these three.
  Duration transaction_timeout = 1min;
  // The newest to speak. Unless set, the cluster's, or under `random_versions` either.
  std::optional<TransactionVersion> transaction_version;

  bool read_committed = true;
  bool check_crcs = true;
  OffsetReset offset_reset = OffsetReset::earliest;
  Duration fetch_max_wait = 500ms;
  std::size_t fetch_min_bytes = 1;
  std::size_t fetch_max_bytes = 8 << 20;
  std::size_t partition_fetch_bytes = 1 << 20;
  std::size_t prefetch_bytes = 16 << 20;  // No fetch starts while this much waits to be polled.

  std::string group_id;
  std::optional<std::string> group_instance_id;  // Makes a member static: it keeps its share over a restart.
  std::vector<Assignor> assignors{Assignor::range, Assignor::round_robin, Assignor::sticky,
                                  Assignor::cooperative_sticky};  // The preferred one first.
  Duration session_timeout = 45s;
  std::optional<Duration> heartbeat_interval;
  Duration max_poll_interval = 5min;
  std::size_t max_poll_records = 500;
  bool auto_commit = true;  // Of the stored positions.
  bool auto_store = true;   // Else only GroupConsumer::store() does.
  Duration auto_commit_interval = 5s;

  Duration heartbeat_pause() const { return heartbeat_interval.value_or(std::min<Duration>(session_timeout / 10, 3s)); }
  bool idempotent() const { return idempotence.value_or(acks == Acks::all && max_in_flight <= 5); }

  // Sets keys in the Java client's or librdkafka's spelling; of two equal keys the later counts. Returns a warning for
  // each key that klog cannot honour. A bad value, or security that klog cannot give, is `invalid_config`.
  Result<std::vector<std::string>> apply(std::span<const std::pair<std::string, std::string>> pairs);
  // "a:9092,b:9093". The port defaults to 9092, and a prefix such as "SSL://" must agree with security.protocol.
  Status set_bootstrap(std::string_view list);
  // Refuses settings that contradict each other. Call it when all are set.
  Status check() const;
};

// About the key of a client setting.
bool names_brokers(std::string_view key);
bool bears_on_security(std::string_view key);
// True for every key that is not known to be harmless.
bool may_be_secret(std::string_view key);

}  // namespace klog::client
