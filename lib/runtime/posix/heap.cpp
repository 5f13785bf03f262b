#include "runtime/posix/heap.h"

#include <malloc.h>

namespace klog::posix {

void Heap::tune() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

void Heap::check_later() {
  traffic_ = 0;
  timer_.after(2s, [this] {
    if (traffic_ >= busy_bytes) return check_later();
    ::malloc_trim(0);
  });
}

}  // namespace klog::posix
