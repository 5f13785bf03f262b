#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace klog::metadata {

// The compacted topics that hold every group with its offsets, and every transaction.
inline constexpr std::string_view offsets_topic = "__consumer_offsets";
inline constexpr std::string_view transactions_topic = "__transaction_state";

// Whether its records are the brokers' own.
constexpr bool is_internal_topic(std::string_view name) { return name == offsets_topic || name == transactions_topic; }

// With "-PARTITION" it still fits a file name.
inline constexpr std::size_t max_topic_name_length = 249;

// Kafka's rules, under which a name is safe as part of a path. Fails with `invalid_topic_exception`.
Status validate_topic_name(std::string_view name);

// Metric names cannot tell '.' from '_', so no two topics may have the same folded name.
std::string fold_topic_name(std::string_view name);

}  // namespace klog::metadata
