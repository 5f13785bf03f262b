#include "tools/outlet.h"

namespace klog::tools {

std::unique_ptr<Outlet> make_outlet(client::LoopThread& thread, ConsumeJob& job, Progress progress) {
  return job.command ? command_outlet(thread, job, std::move(progress)) : printing_outlet(job, std::move(progress));
}

Status gravest(Status first, Status second) {
  const bool first_failed = !first && first.error().code != ErrorCode::cancelled;
  return first_failed || second ? std::move(first) : std::move(second);
}

}  // namespace klog::tools
