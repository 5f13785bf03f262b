#pragma once

#include <map>
#include <vector>

#include "client/cluster.h"
#include "client/cursor.h"

namespace klog::client {

// The requests of a consumer: it asks leaders what cursors need, and hands them the answers.
// Threads: the loop only. All that it is given must outlive it, and cursors must live until cancel().
class Fetcher {
 public:
  using Cursors = std::vector<Cursor*>;

  // `on_answer` follows every answer or failure.
  Fetcher(const Settings& settings, Cluster& cluster, Callback<> on_answer);

  // The cursors have this leader and this need.
  void ask(NodeId leader, Cursor::Need need, Cursors cursors);
  // Forgets all requests.
  void cancel();

 private:
  struct Fetch {
    Channel* channel;
    bool interrupted = false;
  };

  void find_offsets(NodeId leader, Cursors cursors);
  void check_epochs(NodeId leader, Cursors cursors);
  void fetch(NodeId leader, Cursors cursors);
  protocol::FetchRequest fetch_request(const Cursors& cursors) const;
  void hand_out(const Cursors& cursors, const std::vector<TopicId>& topic_ids, const protocol::FetchResponse& response);
  void setback(Cursor& cursor, const Error& error);

  const Settings& settings_;
  Cluster& cluster_;
  Callback<> on_answer_;
  std::map<NodeId, Fetch> fetches_;  // One at a time to each leader.
  std::map<NodeId, std::size_t> fetch_counts_;
  protocol::Version min_fetch_version_ = 0;
  Lifetime requests_;
};

}  // namespace klog::client
