// What `klog cluster doctor` does. A client is told where the brokers are by the first that it reaches, so a cluster
// can answer at its bootstrap address and still be of no use from here.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/settings.h"
#include "tools/problem.h"

namespace klog::tools {

struct Contact {
  Address address;
  std::optional<NodeId> broker;     // That advertises it. Nothing for a bootstrap address.
  std::optional<Duration> latency;  // To connect and get metadata. Nothing without an answer.
  std::optional<Problem> problem;
};

struct Diagnosis {
  std::optional<std::string> cluster_id;  // Nothing if no bootstrap address answers.
  std::vector<Contact> contacts;          // The bootstrap addresses, then the advertised ones.
  std::optional<Error> lockout;           // Why a bootstrap address that answers lets this client no further.
};

// Tries each address once, on a connection of its own, and waits up to `settings.timeout` for it.
Result<Diagnosis> diagnose(client::Settings settings);

}  // namespace klog::tools
