// The settings of a node: its roles, its network and its topics.
#include "config/tables.h"

namespace klog::config {
namespace {

void set_roles(BrokerConfig& config, const Value& roles) {
  config.is_broker = (roles.number & 1) != 0;
  config.is_controller = (roles.number & 2) != 0;
}

using enum Type;

constexpr Setting node_table[] = {
    // The node.
    {.name = "node.id",
     .type = int32,
     .default_value = "1",
     .target = into<&BrokerConfig::node_id>,
     .description = "This node's id, unique in its cluster."},
    {.name = "process.roles",
     .type = list,
     .default_value = "broker,controller",
     .choices = "broker,controller",
     .target = set_roles,
     .description = "A broker holds partitions and serves clients; a controller votes on metadata."},
    {.name = "log.dirs",
     .type = list,
     .default_value = "klog-data",
     .target = Setting::Combined{},
     .description = "The data directory. There is one for each node."},
    {.name = "broker.rack",
     .type = string,
     .target = into<&BrokerConfig::rack>,
     .description = "Replicas of a new partition are spread over racks."},
    {.name = "log.level",
     .type = string,
     .default_value = "info",
     .choices = "debug,info,warn,error",
     .target = into<&BrokerConfig::log_level>,
     .description = "The least severe messages that the node prints. Kafka has no such setting."},
    {.name = "listeners",
     .type = list,
     .default_value = "PLAINTEXT://127.0.0.1:9092",
     .target = Setting::Combined{},
     .description = "Where the node listens, as NAME://HOST:PORT. An empty host means every interface. The default "
                    "also takes ::1, where it can."},
    {.name = "advertised.listeners",
     .type = list,
     .target = Setting::Combined{},
     .description = "The addresses that clients are told. By default, a listener on every interface tells each client "
                    "the host by which it arrived."},
    {.name = "listener.security.protocol.map",
     .type = list,
     .target = Setting::Combined{},
     .description = "Each listener's protocol, as NAME:PROTOCOL: PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL."},
    {.name = "controller.listener.names",
     .type = list,
     .default_value = "CONTROLLER",
     .target = Setting::Combined{},
     .description = "The listener that other nodes connect to, for Raft, the controller and replication. Without one, "
                    "a free port is taken."},
    {.name = "controller.quorum.voters",
     .type = list,
     .target = Setting::Combined{},
     .description = "The controllers, as ID@HOST:PORT. By default this node is the only one."},
    {.name = "controller.quorum.bootstrap.servers",
     .type = list,
     .target = Setting::Combined{},
     .description = "Accepted for a lone controller. Several must be listed in controller.quorum.voters."},

    // Clients.
    {.name = "socket.request.max.bytes",
     .type = int32,
     .default_value = "104857600",
     .min = 1024,
     .target = into<&BrokerConfig::max_request_bytes>,
     .description = "A larger request closes its connection."},
    {.name = "queued.max.request.bytes",
     .default_value = "-1",
     .min = -1,
     .target = into<&BrokerConfig::queued_request_bytes>,
     .description = "Clients that have requests in progress are not read from while all such requests exceed this. "
                    "Below 1 it is 512 MiB."},
    {.name = "num.network.threads",
     .type = int32,
     .default_value = "0",
     .min = 0,
     .max = 1024,
     .target = into<&BrokerConfig::network_threads>,
     .description = "Threads that read and write sockets, beside one that accepts. At 0 the event loop does both, "
                    "which costs least unless cores are idle."},
    {.name = "max.connections",
     .type = int32,
     .default_value = "2147483647",
     .min = 1,
     .target = into<&BrokerConfig::max_connections>,
     .description = "Further client connections are closed at once. Half of the descriptor limit also bounds them."},
    {.name = "connections.max.idle.ms",
     .default_value = "600000",
     .min = -1,
     .target = into<&BrokerConfig::connection_idle_time>,
     .description = "A client connection that makes no progress for this long is closed. Below 1, never."},
    {.name = "fetch.max.bytes",
     .type = int32,
     .default_value = "57671680",
     .min = 1024,
     .target = into<&BrokerConfig::fetch_max_bytes>,
     .description = "The most that one fetch returns, unless its first batch is larger."},
    {.name = "max.request.partition.size.limit",
     .type = int32,
     .default_value = "2000",
     .min = 1,
     .target = into<&BrokerConfig::max_described_partitions>,
     .description = "The most partitions in one DescribeTopicPartitions reply."},

    // Topics.
    {.name = "auto.create.topics.enable",
     .type = boolean,
     .default_value = "true",
     .target = into<&BrokerConfig::auto_create_topics>,
     .description = "Create a topic when a client asks for its metadata and allows that."},
    {.name = "delete.topic.enable",
     .type = boolean,
     .default_value = "true",
     .target = into<&BrokerConfig::delete_topics>,
     .description = "Allow topics to be deleted."},
    {.name = "num.partitions",
     .type = int32,
     .default_value = "1",
     .min = 1,
     .target = into<&BrokerConfig::default_partitions>,
     .description = "Partitions of a topic that is created without a count."},
    {.name = "default.replication.factor",
     .type = int32,
     .default_value = "1",
     .min = 1,
     .max = 32767,
     .target = into<&BrokerConfig::default_replicas>,
     .description = "Replicas of a topic that is created without a count."},
};

}  // namespace

std::span<const Setting> node_settings() { return node_table; }

}  // namespace klog::config
