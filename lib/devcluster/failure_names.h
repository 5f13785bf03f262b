// Requests and errors by their names in Kafka's protocol. Letter case, '-' and '_' do not matter.
#pragma once

#include <string_view>

#include "base/result.h"
#include "protocol/fields.h"

namespace klog::devcluster {

// One that a broker serves, such as "Produce" or "offset-commit".
Result<protocol::Api> parse_request_name(std::string_view text);
std::string_view request_name(std::int16_t api_key);
// Such as "NOT_ENOUGH_REPLICAS", or any error's number.
Result<ErrorCode> parse_error_name(std::string_view text);
// Whether it has a name.
bool is_known_error(ErrorCode code);

}  // namespace klog::devcluster
