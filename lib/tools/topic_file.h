// The file that `klog topics apply` and `klog dev-cluster --seed` read:
//
//   {"topics":[{"name":"orders","partition_count":6,"replication_factor":3,"configs":{},"records":"orders.jsonl"}]}
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/admin.h"

namespace klog::tools {

struct DeclaredTopic {
  client::NewTopic topic;
  std::optional<std::string> records;  // A path, which is already joined to the folder of the file.
};

// The path "-" is standard input. A fault in the content is `invalid_input`, with the file and the line.
Result<std::vector<DeclaredTopic>> read_topic_file(const std::string& path);

}  // namespace klog::tools
