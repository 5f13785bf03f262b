#include "controller/decision.h"

namespace klog::controller {

Decision<AllocateProducerIds::Response> decide(const View& view, const AllocateProducerIds& /*request*/) {
  const ProducerId first = view.image.next_producer_id();
  return {.records = {metadata::ProducerIdsAllocated{ProducerId{raw(first) + producer_id_block}}},
          .reply = {.first = first, .count = producer_id_block}};
}

}  // namespace klog::controller
