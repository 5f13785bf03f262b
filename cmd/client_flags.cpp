#include "cmd/client_flags.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/ranges.h>

#include "base/strings.h"
#include "client/channel.h"
#include "cmd/output.h"
#include "cmd/profile_store.h"
#include "cmd/properties_file.h"
#include "config/spelling.h"
#include "devcluster/discovery.h"

namespace klog::cmd {
namespace {

// `origin` says where the pairs come from, if not from a flag.
Status apply_client_keys(Arguments::Pairs pairs, client::Settings& settings, std::string_view origin = {}) {
  const std::string prefix = origin.empty() ? "" : fmt::format("{}: ", origin);
  for (auto& [name, value] : pairs) {
    Result<std::string> expanded = config::expand_variables(value, std::getenv);
    if (!expanded) {
      return usage_error(fmt::format("{}client setting {}: {}", prefix, quote(name), expanded.error().cause),
                         expanded.error().fix);
    }
    value = *std::move(expanded);
  }
  const Result<std::vector<std::string>> warnings = settings.apply(pairs);
  if (!warnings) return usage_error(prefix + warnings.error().cause, warnings.error().fix);
  for (const std::string& warning : *warnings) warn(prefix + warning);
  return {};
}

Status use_profile(std::string_view name, FoundCluster& found) {
  const Profile profile = KLOG_TRY(load_profile(name));
  found.source = fmt::format("profile {}", quote(name));
  found.settings.read_only = profile.read_only;
  return apply_client_keys({profile.settings.begin(), profile.settings.end()}, found.settings, found.source);
}

// A profile's credentials must not reach a cluster that is not its own. But who names a read-only one means no harm.
Status pass_over_profile(std::string_view name, FoundCluster& found) {
  const Result<Profile> profile = load_profile(name);
  if (!profile && profile.error().code != ErrorCode::cluster_unreachable) return fail(profile.error());
  found.settings.read_only = profile && profile->read_only;
  warn(fmt::format("{} names the cluster, so the settings of profile {} are not used", found.source, quote(name)));
  return {};
}

// For when no flag gives addresses.
Status find_named_cluster(const Arguments& args, FoundCluster& found) {
  if (const auto name = args.text("--profile")) return use_profile(*name, found);
  if (const auto list = environment("KLOG_BROKERS")) {
    if (const Status set = found.settings.set_bootstrap(*list); !set)
      return usage_error("KLOG_BROKERS: " + set.error().cause, set.error().fix);
    found.source = "KLOG_BROKERS";
    // `dev-cluster env` and `run` set all three for a secured one.
    const auto name = environment("KAFKA_CLIENT_CONFIG") ? environment("KLOG_DEV_CLUSTER") : std::nullopt;
    const Result<config::Properties> keys = name ? devcluster::running_client_keys(*name) : fail(ErrorCode::not_found);
    if (!keys || keys->at("bootstrap.servers") != *list) return {};
    return apply_client_keys({keys->begin(), keys->end()}, found.settings);
  }
  if (const auto name = environment("KLOG_PROFILE")) {
    Status used = use_profile(*name, found);
    if (!used) used.error().cause = "KLOG_PROFILE: " + used.error().cause;
    return used;
  }
  const Result<config::Properties> dev = devcluster::running_client_keys("default");
  found.source = dev ? "dev cluster 'default'" : "klog's default";
  found.settings.bootstrap = {{"localhost", 9092}};
  return dev ? apply_client_keys({dev->begin(), dev->end()}, found.settings) : Status{};
}

// The flag that gives addresses, if one does.
std::optional<std::string> flag_with_addresses(const Arguments& args, const Arguments::Pairs& keys) {
  if (args.has("--brokers")) return "-b";
  if (std::ranges::none_of(keys, client::names_brokers, &Arguments::Pairs::value_type::first)) return std::nullopt;
  return "bootstrap.servers";
}

Result<client::Settings> checked(client::Settings settings) {
  if (const Status fit = settings.check(); !fit) return usage_error(fit.error().cause, fit.error().fix);
  return settings;
}

}  // namespace

std::vector<Flag> client_flags() {
  return {
      {"-b,--brokers,--bootstrap-server", "HOST:PORT,...",
       "The cluster (default: --profile, KLOG_BROKERS, KLOG_PROFILE, the dev cluster named default, localhost:9092)"},
      {"--profile", "PROFILE", "A cluster that 'klog profile set' has saved, or dev:NAME for a dev cluster"},
      {"-X", "KEY=VALUE", "A client setting, as the Java client or librdkafka spells it", true},
      {"--command-config", "FILE", "A .properties file of client settings"},
      {"--timeout", "DURATION", "How long a request is retried (default: 30s)"},
  };
}

Result<Arguments::Pairs> given_client_keys(const Arguments& args) {
  const auto file = KLOG_TRY(args.parsed("--command-config", read_properties_file));
  const Arguments::Pairs given = KLOG_TRY(args.pairs("-X"));
  Arguments::Pairs pairs;
  if (file) pairs.assign(file->begin(), file->end());
  pairs.insert(pairs.end(), given.begin(), given.end());
  return pairs;
}

Result<FoundCluster> find_cluster(const Arguments& args, client::Settings defaults) {
  FoundCluster found{.settings = std::move(defaults)};
  client::Settings& settings = found.settings;
  settings.delivery_timeout = settings.timeout;
  settings.on_warning = warn;

  const Arguments::Pairs keys = KLOG_TRY(given_client_keys(args));
  if (const auto flag = flag_with_addresses(args, keys)) {
    found.source = *flag;
    if (const auto name = args.text("--profile")) KLOG_TRY(pass_over_profile(*name, found));
  } else {
    KLOG_TRY(find_named_cluster(args, found));
  }
  KLOG_TRY(apply_client_keys(keys, settings));
  if (const auto brokers = args.text("--brokers")) {
    if (const Status set = settings.set_bootstrap(*brokers); !set)
      return usage_error("--brokers: " + set.error().cause, set.error().fix);
  }

  const std::optional<Duration> timeout = KLOG_TRY(args.duration("--timeout"));
  if (timeout == Duration{})
    return usage_error("--timeout: 0 leaves no time for a request", "give a duration such as 5s");
  if (timeout) settings.timeout = settings.delivery_timeout = *timeout;
  if (const Status loaded = settings.security.load(); !loaded)
    return usage_error(loaded.error().cause, loaded.error().fix);
  return found;
}

Result<client::Settings> client_settings(const Arguments& args, client::Settings defaults) {
  client::Settings settings = KLOG_TRY(find_cluster(args, std::move(defaults))).settings;
  settings.linger = {};  // Nothing is produced, so no timeout is too short to linger in.
  return checked(std::move(settings));
}

std::vector<Flag> batch_flags() {
  return {
      {"--acks", "0|1|all", "Who must have a record: nobody, its leader, or all in-sync replicas (the default)"},
      {"-z,--compression", "none|gzip|snappy|lz4|zstd", "How to compress batches (default: none)"},
      {"--linger", "DURATION", "How long a batch waits for more records (default: 5ms)"},
      {"--batch-size", "SIZE", "The most that a batch holds, before compression (default: 1MiB)"},
  };
}

Result<client::Settings> batch_settings(const Arguments& args, client::Settings defaults) {
  using client::Acks;
  using record::Codec;
  client::Settings settings = KLOG_TRY(find_cluster(args, std::move(defaults))).settings;
  const auto acks = KLOG_TRY(
      args.choice<Acks>("--acks", {{"0", Acks::none}, {"1", Acks::leader}, {"all", Acks::all}, {"-1", Acks::all}}));
  const auto codec = KLOG_TRY(args.choice<Codec>("--compression", {{"none", Codec::none},
                                                                   {"gzip", Codec::gzip},
                                                                   {"snappy", Codec::snappy},
                                                                   {"lz4", Codec::lz4},
                                                                   {"zstd", Codec::zstd}}));
  const auto linger = KLOG_TRY(args.duration("--linger"));
  const auto batch_size = KLOG_TRY(args.size("--batch-size", 1, std::int64_t{1} << 30));

  if (acks) settings.acks = *acks;
  if (codec) settings.codec = *codec;
  if (linger) settings.linger = *linger;
  if (batch_size) settings.batch_size = static_cast<std::size_t>(*batch_size);
  // The time to deliver a record starts when it is handed over, and lingering must not use it up.
  settings.delivery_timeout = std::min(settings.delivery_timeout + settings.linger, forever);
  return checked(std::move(settings));
}

std::vector<Flag> producer_flags() {
  return batch_flags() + std::vector<Flag>{{"--partitioner", "murmur2|crc32|round-robin",
                                            "murmur2 (the default) is Java's hash of keys, and crc32 librdkafka's"}};
}

Result<client::Settings> producer_settings(const Arguments& args, client::Settings defaults) {
  using client::Partitioning;
  client::Settings settings = KLOG_TRY(batch_settings(args, std::move(defaults)));
  const auto partitioning =
      KLOG_TRY(args.choice<Partitioning>("--partitioner", {{"murmur2", Partitioning::murmur2},
                                                           {"crc32", Partitioning::crc32},
                                                           {"round-robin", Partitioning::round_robin}}));
  if (partitioning) settings.partitioning = *partitioning;
  return settings;
}

Result<client::Settings> with_transactional_id(client::Settings settings, const std::string& id) {
  if (id.size() > client::max_wire_name)
    return usage_error("the transactional id is too long", "use at most 32767 bytes");
  settings.transactional_id = id;
  return checked(std::move(settings));
}

Status confirm_on_cluster(const Arguments& args, const client::Settings& settings, std::string_view question) {
  if (args.has("--yes") || dev_cluster_at(settings.bootstrap)) return {};
  return confirm(fmt::format("{} the cluster at {}?", printable(question), fmt::join(settings.bootstrap, ",")));
}

std::optional<std::string> dev_cluster_at(const std::vector<Address>& bootstrap) {
  const auto is_cluster = [&](const std::string& name) {
    const auto members = devcluster::running_bootstrap(name);
    return members && std::ranges::all_of(bootstrap, [&](Address address) {
             if (address.host == "localhost") address.host = "127.0.0.1";
             return std::ranges::count(*members, address) > 0;
           });
  };
  for (const std::string& name : devcluster::cluster_names()) {
    if (is_cluster(name)) return name;
  }
  return std::nullopt;
}

}  // namespace klog::cmd
