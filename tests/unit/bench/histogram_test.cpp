#include "bench/histogram.h"

#include "support/test.h"

namespace klog::bench {
namespace {

TEST_CASE("percentiles of short times are exact") {
  Histogram histogram;
  for (int micros = 1; micros <= 200; ++micros) histogram.add(micros * 1us);
  CHECK(histogram.percentile(0.5) == 100us);
  CHECK(histogram.percentile(0.99) == 198us);
  CHECK(histogram.percentile(1) == 200us);
}

TEST_CASE("percentiles of long times are at most one percent too high") {
  for (Duration time = 250us; time < 24h; time = time * 11 / 10 / 1us * 1us) {
    Histogram histogram;
    histogram.add(time);
    histogram.add(forever);
    REQUIRE(histogram.percentile(0.5) >= time);
    REQUIRE(histogram.percentile(0.5) <= time + time / 100);
  }
}

TEST_CASE("a merged histogram keeps the other's outlier") {
  Histogram fast, slow;
  for (int i = 0; i < 999; ++i) fast.add(100us);
  slow.add(3s);
  fast.merge(slow);
  CHECK(fast.count() == 1000);
  CHECK(fast.percentile(0.99) == 100us);
  CHECK(fast.percentile(0.9999) == 3s);
  CHECK(fast.max() == 3s);
}

TEST_CASE("bands have round limits, and reach from the shortest time to the longest") {
  Histogram histogram;
  CHECK(histogram.bands().empty());
  for (const Duration time : std::initializer_list<Duration>{150us, 200us, 201us, 4ms}) histogram.add(time);
  CHECK(histogram.bands() == std::vector<Histogram::Band>{{200us, 2}, {500us, 1}, {1ms, 0}, {2ms, 0}, {5ms, 1}});
}

}  // namespace
}  // namespace klog::bench
