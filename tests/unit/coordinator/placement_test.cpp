#include "coordinator/placement.h"

#include "support/test.h"

namespace klog::coordinator {

TEST_CASE("a key's partition follows Java's hash code") {
  CHECK(partition_for("", 50) == PartitionId{0});
  CHECK(partition_for("hello", 50) == PartitionId{99162322 % 50});
  CHECK(partition_for("Hello World", 50) == PartitionId{862545276 % 50});  // Its hash is negative.
  CHECK(partition_for("polygenelubricants", 50) == PartitionId{0});        // And this one's is the lowest integer.
  CHECK(partition_for("é", 1000) == PartitionId{0xe9});
  CHECK(partition_for("😀", 1000) == PartitionId{(0xd83d * 31 + 0xde00) % 1000});
}

}  // namespace klog::coordinator
