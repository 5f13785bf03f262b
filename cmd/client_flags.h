// The flags that every command which talks to a cluster shares, and the client settings that come of them.
#pragma once

#include "client/settings.h"
#include "cmd/command.h"

namespace klog::cmd {

// -b, --profile, -X, --command-config and --timeout.
std::vector<Flag> client_flags();

// What --command-config holds, and then -X, which overrides it.
Result<Arguments::Pairs> given_client_keys(const Arguments& args);

struct FoundCluster {
  client::Settings settings;
  std::string source;  // What named it, such as "KLOG_BROKERS".
};

// Finds the cluster, and applies its profile and the flags above on top of `defaults`. Warns of each key that klog
// cannot honour.
Result<FoundCluster> find_cluster(const Arguments& args, client::Settings defaults);
// The same, and refuses settings that contradict each other.
Result<client::Settings> client_settings(const Arguments& args, client::Settings defaults = {});

// --acks, -z, --linger and --batch-size.
std::vector<Flag> batch_flags();
// client_settings() for a command that has both lists of flags. A flag overrides -X.
Result<client::Settings> batch_settings(const Arguments& args, client::Settings defaults = {});

// The same two, with --partitioner.
std::vector<Flag> producer_flags();
Result<client::Settings> producer_settings(const Arguments& args, client::Settings defaults = {});

// Refuses an id that is unfit, and settings under which there are no transactions.
Result<client::Settings> with_transactional_id(client::Settings settings, const std::string& id);

inline constexpr Flag yes_flag{"-y,--yes", "", "Do not ask first"};
// Before data is destroyed: asks `question` about the cluster, unless that is a dev cluster or --yes was given.
Status confirm_on_cluster(const Arguments& args, const client::Settings& settings, std::string_view question);

// The name of the running dev cluster whose addresses these are, if there is one.
std::optional<std::string> dev_cluster_at(const std::vector<Address>& bootstrap);

}  // namespace klog::cmd
