// From what the user asks for to a Layout. Nothing here changes a file or starts a process.
#pragma once

#include "devcluster/home.h"
#include "devcluster/probe.h"

namespace klog::devcluster {

inline constexpr int max_brokers = 64;

// What is not given stays as the cluster had it, or takes its default in a new one.
struct UpOptions {
  std::optional<int> size;
  std::optional<std::uint16_t> port;  // The first broker's; 0 for free ones.
  std::optional<std::string> listen_host, advertised_host;
  std::optional<std::string> directory;
  config::Properties settings;
  bool tls = false, sasl = false;  // Once on, they stay.
  std::vector<TopicPlan> topics;
  // Optional. It runs once the cluster is ready, and if it fails, so does the start.
  std::function<Status(const Layout&)> seed;
};

struct Plan {
  Layout layout;
  std::vector<std::string> warnings;
  std::vector<Descriptor> port_claims;  // On the free ports that were picked.
};

// For a cluster that is not running, and is new unless it has a `previous` layout. It finds all that would stop a
// broker and can be known in advance: bad settings, taken ports, and other people's files in the way.
Result<Plan> make_plan(const Home& home, const UpOptions& options, const std::string& directory,
                       const std::optional<Layout>& previous);

// Fails if `options` ask for anything that the running cluster is not.
Status check_agrees(const Home& home, const UpOptions& options, const Layout& running);

}  // namespace klog::devcluster
