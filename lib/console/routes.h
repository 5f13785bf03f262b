// The JSON routes, which docs/console.md describes. Each gives the body of its answer.
// Threads: any number of them run at once.
#pragma once

#include <deque>
#include <mutex>

#include "console/watcher.h"
#include "devcluster/event_files.h"
#include "http/exchange.h"

namespace klog::console {

struct Cluster {
  Cluster(devcluster::Home its_home, const devcluster::Layout& layout, const client::Settings& probing)
      : home{std::move(its_home)}, settings{probing}, watcher{home, settings}, event_reader{layout} {}

  // For a client that starts with the brokers that can be expected to answer.
  Result<client::Settings> reachable() const;

  const devcluster::Home home;
  const client::Settings settings;
  Watcher watcher;

  std::mutex events_mutex;
  devcluster::EventReader event_reader;
  std::deque<devcluster::StoredEvent> events;
};

using Answer = Result<std::string>;

// cluster_routes.cpp
Answer get_status(Cluster& cluster, const http::Request& request);
Answer get_activity(Cluster& cluster, const http::Request& request);
Answer get_events(Cluster& cluster, const http::Request& request);
Answer post_fault(Cluster& cluster, const http::Request& request);
// topic_routes.cpp
Answer get_topics(Cluster& cluster, const http::Request& request);
Answer get_topic(Cluster& cluster, const http::Request& request);
// group_routes.cpp
Answer get_groups(Cluster& cluster, const http::Request& request);
Answer get_group(Cluster& cluster, const http::Request& request);
// record_routes.cpp
Answer get_records(Cluster& cluster, const http::Request& request);
Answer post_record(Cluster& cluster, const http::Request& request);

// These fail with `invalid_usage`.
Result<std::string> required(const http::Request& request, const std::string& name);
Result<std::optional<std::int32_t>> number(const http::Request& request, const std::string& name, std::int32_t least,
                                           std::int32_t most);
// The one that a parameter names, as the picture has it.
Result<client::TopicInfo> named_topic(Cluster& cluster, const http::Request& request, const std::string& parameter);

}  // namespace klog::console
