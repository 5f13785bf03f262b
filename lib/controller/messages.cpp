#include "controller/messages.h"

#include "protocol/codec.h"

namespace klog::controller {

Payload encode(const BrokerMessage& message) { return protocol::encode_own(message); }

Payload encode(const ControllerMessage& message) { return protocol::encode_own(message); }

Result<BrokerMessage> decode_broker_message(const Bytes& bytes) { return protocol::decode_own<BrokerMessage>(bytes); }

Result<ControllerMessage> decode_controller_message(const Bytes& bytes) {
  return protocol::decode_own<ControllerMessage>(bytes);
}

}  // namespace klog::controller
