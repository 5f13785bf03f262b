#pragma once

#include "security/sasl.h"

namespace klog::security {

// The user and password in a value of sasl.jaas.config, such as
//   org.apache.kafka.common.security.scram.ScramLoginModule required username="alice" password="secret";
// The cause of an error is what would have been taken, and shows nothing of the text.
Result<Login> parse_jaas(std::string_view text);

}  // namespace klog::security
