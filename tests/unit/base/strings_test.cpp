#include "base/strings.h"

#include "base/address.h"
#include "support/test.h"

namespace klog {

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("caf\xc3\xa9") == "caf\xc3\xa9");
  CHECK(printable("\x1b[2J\n") == "\\x1b[2J\\n");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(printable("\xff") == "\\xff");
}

TEST_CASE("overlong forms and surrogates are not UTF-8") {
  CHECK(is_utf8("\xf0\x9f\x98\x80"));
  CHECK_FALSE(is_utf8("\xe0\x80\xaf"));
  CHECK_FALSE(is_utf8("\xed\xa0\x80"));
  CHECK_FALSE(is_utf8("\xe2\x82"));
}

TEST_CASE("a misspelling finds its word, and a stranger finds none") {
  const std::vector<std::string_view> words{"num.partitions", "log.dirs", "node.id"};
  CHECK(nearest("num.partitons", words) == "num.partitions");
  CHECK(nearest("LOG.DIRS", words) == "log.dirs");
  CHECK_FALSE(nearest("banana", words));
}

TEST_CASE("an address has a host and a port") {
  CHECK(must(Address::parse(" kafka:9092 ")) == Address{"kafka", 9092});
  CHECK(must(Address::parse("[::1]:1")).to_string() == "[::1]:1");
  CHECK(must(Address::parse("kafka", 9092)).port == 9092);
  for (const char* bad : {"kafka", "kafka:65536", "::1:9092", "http://kafka:80"}) CHECK_FALSE(Address::parse(bad));
}

}  // namespace klog
