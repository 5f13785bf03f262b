#include "replication/messages.h"

#include "protocol/codec.h"

namespace klog::replication {

Payload encode(const Pull& pull) { return protocol::encode_own(pull); }
Payload encode(const Push& push) { return protocol::encode_own(push); }
Result<Pull> decode_pull(const Bytes& message) { return protocol::decode_own<Pull>(message); }
Result<Push> decode_push(const Bytes& message) { return protocol::decode_own<Push>(message); }

}  // namespace klog::replication
