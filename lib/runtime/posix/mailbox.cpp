#include "runtime/posix/mailbox.h"

#include <sys/eventfd.h>

namespace klog::posix {

void Mailbox::post(Callback<> task) {
  std::unique_lock lock{mutex_};
  const bool first = tasks_.empty();
  tasks_.push_back(std::move(task));
  lock.unlock();
  if (first) wake();
}

void Mailbox::wake() { ::eventfd_write(bell_.get(), 1); }

std::vector<Callback<>> Mailbox::take() {
  eventfd_t rings = 0;
  ::eventfd_read(bell_.get(), &rings);
  const std::lock_guard lock{mutex_};
  return std::exchange(tasks_, {});
}

}  // namespace klog::posix
