#include <limits>

#include "base/base64.h"
#include "base/crc32c.h"
#include "base/random.h"
#include "base/uuid.h"
#include "base/varint.h"
#include "support/test.h"

namespace klog {

TEST_CASE("CRC32C gives the standard check value, in one piece or two") {
  CHECK(crc32c("123456789") == 0xe3069283);
  CHECK(crc32c("6789", crc32c("12345")) == 0xe3069283);
  CHECK(crc32c("") == 0);
}

TEST_CASE("a varint reads back, and one that is cut short does not") {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::int64_t value = GENERATE(as<std::int64_t>{}, 0, -1, 63, 64, -65, 300, Limits::max(), Limits::min());
  char buffer[10];
  const char* end = put_varint(buffer, value);
  CHECK(static_cast<std::size_t>(end - buffer) == varint_size(value));

  std::int64_t read = 0;
  const char* cursor = buffer;
  REQUIRE(get_varint(cursor, end, read));
  CHECK(read == value);
  cursor = buffer;
  CHECK_FALSE(get_varint(cursor, end - 1, read));
}

TEST_CASE("base64 pads what it writes and refuses what is not base64") {
  CHECK(encode_base64("klog") == "a2xvZw==");
  CHECK(decode_base64("a2xvZw==") == "klog");
  CHECK(decode_base64("a2xvZw") == "klog");
  CHECK_FALSE(decode_base64("a2x!"));
  CHECK_FALSE(decode_base64("a2xvZ"));
}

TEST_CASE("a UUID is spelt as Kafka spells it") {
  CHECK(Uuid{.low = 1}.to_string() == "AAAAAAAAAAAAAAAAAAAAAQ");
  Random random{1};
  for (int i = 0; i < 200; ++i) {
    const Uuid id = Uuid::random(random);
    CHECK(Uuid::parse(id.to_string()) == id);
    CHECK(id.to_string().find_first_of("+/=") == std::string::npos);
  }
}

}  // namespace klog
