// Words for what brokers say with a number.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"
#include "base/time.h"

namespace klog::client {

// A broker's refusal about `subject`, such as "partition orders-3", in the broker's own words where it gave any.
Error refusal(ErrorCode code, std::string_view subject, const std::optional<std::string>& words = {});
Error transaction_refusal(ErrorCode code, std::string_view transactional_id);
// For an answer that leaves out what was asked about. Trying again may help.
Error unanswered(std::string_view subject);
// The end of retrying. It keeps the code of the `last` failure, which says more than "timed out".
Error gave_up(Duration after, const Error& last);

std::string topic_subject(std::string_view topic);
std::string partition_subject(const TopicPartition& partition);
Error no_such_partition(const TopicPartition& partition, std::size_t count);

}  // namespace klog::client
