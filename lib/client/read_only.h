// What a client with Settings::read_only may send. Channel asks this about every request.
#pragma once

#include <algorithm>
#include <string_view>

#include "base/result.h"
#include "protocol/fields.h"

namespace klog::client {

// It lists what is allowed, so that a new kind of request is refused until somebody has thought about it. Joining a
// group is not among them, since that takes partitions away from the group's real members.
inline bool only_reads(const protocol::Api& api) {
  constexpr std::string_view readers[] = {"ApiVersions",
                                          "Metadata",
                                          "Fetch",
                                          "ListOffsets",
                                          "OffsetForLeaderEpoch",
                                          "FindCoordinator",
                                          "OffsetFetch",
                                          "ListGroups",
                                          "DescribeGroups",
                                          "ConsumerGroupDescribe",
                                          "DescribeCluster",
                                          "DescribeConfigs",
                                          "DescribeLogDirs",
                                          "DescribeQuorum",
                                          "DescribeProducers",
                                          "DescribeTransactions",
                                          "ListTransactions",
                                          "DescribeTiers",
                                          "DescribeAcls",
                                          "DescribeUserScramCredentials",
                                          "ListPartitionReassignments"};
  return std::ranges::count(readers, api.name) > 0;
}

inline Error read_only_refusal(const protocol::Api& api) {
  return {ErrorCode::policy_violation, fmt::format("the profile is read-only, so {} was not sent", api.name),
          api.name == "JoinGroup" ? "read with --from-group, which neither joins nor commits"
                                  : "to write, use a profile without --read-only"};
}

}  // namespace klog::client
