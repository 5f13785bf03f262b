#include "cmd/client_flags.h"

#include <algorithm>

#include "base/strings.h"
#include "cmd/output.h"
#include "cmd/properties_file.h"
#include "devcluster/discovery.h"

namespace klog::cmd {
namespace {

// --command-config, and then -X, which overrides it.
Status apply_client_keys(const Arguments& args, client::Settings& settings) {
  const auto file = KLOG_TRY(args.parsed("--command-config", read_properties_file));
  const Arguments::Pairs given = KLOG_TRY(args.pairs("-X"));
  Arguments::Pairs pairs;
  if (file) pairs.assign(file->begin(), file->end());
  pairs.insert(pairs.end(), given.begin(), given.end());

  const Result<std::vector<std::string>> warnings = settings.apply(pairs);
  if (!warnings) return usage_error(warnings.error().cause, warnings.error().fix);
  for (const std::string& warning : *warnings) warn(warning);
  return {};
}

// For when no flag names the cluster.
Result<std::vector<Address>> ambient_bootstrap() {
  if (const auto list = environment("KLOG_BROKERS")) {
    Result<std::vector<Address>> addresses = client::parse_bootstrap(*list);
    if (!addresses) return usage_error("KLOG_BROKERS: " + addresses.error().cause, addresses.error().fix);
    return addresses;
  }
  return devcluster::running_bootstrap("default").value_or(std::vector<Address>{{"localhost", 9092}});
}

Result<client::Settings> connection_settings(const Arguments& args, client::Settings settings) {
  settings.delivery_timeout = settings.timeout;
  settings.on_warning = warn;
  KLOG_TRY(apply_client_keys(args, settings));
  const auto brokers = KLOG_TRY(args.parsed("--brokers", client::parse_bootstrap));
  if (brokers) settings.bootstrap = *brokers;
  if (settings.bootstrap.empty()) settings.bootstrap = KLOG_TRY(ambient_bootstrap());

  const std::optional<Duration> timeout = KLOG_TRY(args.duration("--timeout"));
  if (timeout == Duration{})
    return usage_error("--timeout: 0 leaves no time for a request", "give a duration such as 5s");
  if (timeout) settings.timeout = settings.delivery_timeout = *timeout;
  return settings;
}

Result<client::Settings> checked(client::Settings settings) {
  if (const Status fit = settings.check(); !fit) return usage_error(fit.error().cause, fit.error().fix);
  return settings;
}

}  // namespace

std::vector<Flag> client_flags() {
  return {
      {"-b,--brokers,--bootstrap-server", "HOST:PORT,...",
       "The cluster (default: KLOG_BROKERS, else the running dev cluster named default, else localhost:9092)"},
      {"-X", "KEY=VALUE", "A client setting, as the Java client or librdkafka spells it", true},
      {"--command-config", "FILE", "A .properties file of client settings"},
      {"--timeout", "DURATION", "How long a request is retried (default: 30s)"},
  };
}

Result<client::Settings> client_settings(const Arguments& args, client::Settings defaults) {
  client::Settings settings = KLOG_TRY(connection_settings(args, std::move(defaults)));
  settings.linger = {};  // Nothing is produced, so no timeout is too short to linger in.
  return checked(std::move(settings));
}

std::vector<Flag> producer_flags() {
  return {
      {"--acks", "0|1|all", "Who must have a record: nobody, its leader, or all in-sync replicas (the default)"},
      {"-z,--compression", "CODEC", "none (the default), gzip, snappy, lz4 or zstd"},
      {"--linger", "DURATION", "How long a batch waits for more records (default: 5ms)"},
      {"--batch-size", "SIZE", "The most that a batch holds, before compression (default: 1MiB)"},
      {"--partitioner", "NAME", "murmur2 (the default, as in Java), crc32 (as in librdkafka) or round-robin"},
  };
}

Result<client::Settings> producer_settings(const Arguments& args, client::Settings defaults) {
  using client::Acks;
  using client::Partitioning;
  using record::Codec;
  client::Settings settings = KLOG_TRY(connection_settings(args, std::move(defaults)));
  const auto acks = KLOG_TRY(
      args.choice<Acks>("--acks", {{"0", Acks::none}, {"1", Acks::leader}, {"all", Acks::all}, {"-1", Acks::all}}));
  const auto codec = KLOG_TRY(args.choice<Codec>("--compression", {{"none", Codec::none},
                                                                   {"gzip", Codec::gzip},
                                                                   {"snappy", Codec::snappy},
                                                                   {"lz4", Codec::lz4},
                                                                   {"zstd", Codec::zstd}}));
  const auto linger = KLOG_TRY(args.duration("--linger"));
  const auto batch_size = KLOG_TRY(args.size("--batch-size", 1, std::int64_t{1} << 30));
  const auto partitioning =
      KLOG_TRY(args.choice<Partitioning>("--partitioner", {{"murmur2", Partitioning::murmur2},
                                                           {"crc32", Partitioning::crc32},
                                                           {"round-robin", Partitioning::round_robin}}));

  if (acks) settings.acks = *acks;
  if (codec) settings.codec = *codec;
  if (linger) settings.linger = *linger;
  if (batch_size) settings.batch_size = static_cast<std::size_t>(*batch_size);
  if (partitioning) settings.partitioning = *partitioning;
  // The time to deliver a record starts when it is handed over, and lingering must not use it up.
  settings.delivery_timeout = std::min(settings.delivery_timeout + settings.linger, forever);
  return checked(std::move(settings));
}

bool is_dev_cluster(const std::vector<Address>& bootstrap) {
  const auto is_cluster = [&](const std::string& name) {
    const auto members = devcluster::running_bootstrap(name);
    return members && std::ranges::all_of(bootstrap, [&](Address address) {
             if (address.host == "localhost") address.host = "127.0.0.1";
             return std::ranges::count(*members, address) > 0;
           });
  };
  return is_cluster("default") || is_cluster(environment("KLOG_DEV_CLUSTER").value_or("default"));
}

}  // namespace klog::cmd
