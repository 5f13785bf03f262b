#include "bench/verify/stamp.h"

#include "support/test.h"

namespace klog::bench {
namespace {

TEST_CASE("a value names its record, and has room for that at any size") {
  for (const std::size_t size : {0U, 100U, 5000U}) {
    Stamper stamper{7, size};
    const std::string value{stamper.value_of({2, 1500})};
    CHECK(value.size() == std::max<std::size_t>(size, 31));
    CHECK(std::get<RecordId>(stamper.identify(value)) == RecordId{2, 1500});
  }
}

TEST_CASE("values of other runs are foreign, and changed ones are garbled") {
  Stamper stamper{7, 100}, other{8, 100};
  const std::string value{stamper.value_of({2, 1500})};
  CHECK(std::holds_alternative<Foreign>(other.identify(value)));
  CHECK(std::holds_alternative<Foreign>(stamper.identify(std::nullopt)));
  CHECK(std::holds_alternative<Garbled>(stamper.identify(value.substr(0, 99))));
  for (std::size_t i = value.find(' ') + 1; i < value.size(); ++i) {
    std::string changed = value;
    changed[i] ^= 1;
    CHECK(std::holds_alternative<Garbled>(stamper.identify(changed)));
  }
}

}  // namespace
}  // namespace klog::bench
