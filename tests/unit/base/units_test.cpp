#include "base/units.h"

#include "support/test.h"

namespace klog {

TEST_CASE("a duration is numbers with units") {
  CHECK(must(parse_duration("500ms")) == 500ms);
  CHECK(must(parse_duration("1.5s")) == 1500ms);
  CHECK(must(parse_duration("1h30m")) == 90min);
  CHECK(must(parse_duration("7d")) == 168h);
  CHECK(must(parse_duration("0")) == 0s);
  CHECK(must(parse_duration("99999999999999999999d")) == forever);
  for (const char* bad : {"", "30", "s", "-1s", "1x", "1.2.3s", "1,5s", "1e3s", "5M", "1h30"}) {
    INFO(bad);
    CHECK(code_of(parse_duration(bad)) == ErrorCode::invalid_input);
  }
}

TEST_CASE("a size counts in thousands or in 1024s as its unit says") {
  CHECK(must(parse_size("512")) == 512);
  CHECK(must(parse_size("64KiB")) == 65536);
  CHECK(must(parse_size("64k")) == 65536);
  CHECK(must(parse_size("1GB")) == 1'000'000'000);
  CHECK(must(parse_size("1.5 MiB")) == 3 << 19);
  for (const char* bad : {"", "KB", "-1", "1.5", "1XB", "1KB2", "1,000", "99999999TiB"}) {
    INFO(bad);
    CHECK(code_of(parse_size(bad)) == ErrorCode::invalid_input);
  }
}

TEST_CASE("a time without a zone is UTC") {
  const Timestamp midnight{1766620800000};
  const Timestamp now{raw(midnight) + 3'600'000};
  for (const char* spelling : {"2025-12-25", "2025-12-25T00:00:00Z", "2025-12-25 00:00", "2025-12-25T02:00:00+02:00",
                               "2025-12-24T18:30:00.000-0530", "1766620800", "1766620800000", "-1h"}) {
    INFO(spelling);
    CHECK(must(parse_time(spelling, now)) == midnight);
  }
  CHECK(must(parse_time("now", now)) == now);
  CHECK(must(parse_time("2025-12-25T00:00:00.25678Z", now)) == Timestamp{raw(midnight) + 256});
  for (const char* bad :
       {"", "-5", "2025-02-30", "25/12/2025", "2025-12-25T24:00", "2025-12-25T", "2025-12-25T10:00 CET"}) {
    INFO(bad);
    CHECK(code_of(parse_time(bad, now)) == ErrorCode::invalid_input);
  }
}

TEST_CASE("amounts are printed in the largest unit that fits") {
  CHECK(format_duration(0s) == "0s");
  CHECK(format_duration(12500us) == "12.5ms");
  CHECK(format_duration(30s) == "30s");
  CHECK(format_size(0) == "0 B");
  CHECK(format_size(3 << 19) == "1.5 MiB");
  CHECK(format_time(Timestamp{1766620800007}) == "2025-12-25T00:00:00.007Z");
  CHECK(format_time(Timestamp{-1}) == "1969-12-31T23:59:59.999Z");
  CHECK(format_count(1, "record") == "1 record");
  CHECK(format_count(0, "record") == "0 records");
}

}  // namespace klog
