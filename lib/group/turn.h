#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "base/logger.h"
#include "base/random.h"
#include "base/time.h"
#include "config/group_config.h"
#include "coordinator/machine.h"
#include "group/stored.h"
#include "metadata/image.h"
#include "protocol/fields.h"

namespace klog::group {

// A client that ACLs bind.
struct Viewer {
  std::string principal, host;
  bool sees_unguarded = false;

  bool sees(const metadata::Image& image, std::string_view topic) const {
    return image.acls().allows({principal, host, sees_unguarded}, protocol::AclOperation::describe,
                               protocol::AclResource::topic, topic);
  }
  bool operator==(const Viewer&) const = default;
};

// Who sent a request.
struct Client {
  std::string id;
  std::string host;
  protocol::Version version = 0;   // Of the request.
  record::ProducerStamp producer;  // Transactional if it commits offsets as part of a transaction.
  std::optional<Viewer> viewer;    // For a KIP-848 heartbeat, unless the client may see every topic.
};

// How long after a failed write, that no client will repeat, it is tried again.
inline constexpr Duration write_retry_pause = 1s;

// All that the rules know of the world while they handle one event of one group.
struct Turn {
  const std::string& group;
  const Stored& stored;  // Each write shows here at once.
  const config::GroupConfig& config;
  const metadata::Image& image;
  std::uint64_t topics_version;  // Rises when a topic is created, grown or deleted, and when the ACLs change.
  Instant now;
  Timestamp wall_time;
  Random& random;
  Logger& logger;
  coordinator::Journal& journal;
  std::optional<Instant> wake;

  Draft draft() const { return {group, wall_time}; }
  Status write(Draft& draft, const record::ProducerStamp& producer = {}) const {
    return draft.empty() ? Status{} : journal.append(draft.finish(producer));
  }
  // Asks for a tick no later than `when`. A tick may come early, and must ask again for all that is still to come.
  void wake_at(Instant when) { wake = std::min(when, wake.value_or(when)); }
};

}  // namespace klog::group
