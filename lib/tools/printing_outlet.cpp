#include "tools/outlet.h"

namespace klog::tools {
namespace {

constexpr std::size_t output_block_size = std::size_t{64} << 10;  // What a pipe holds.

class PrintingOutlet final : public Outlet {
 public:
  PrintingOutlet(ConsumeJob& job, Progress progress) : job_{job}, progress_{std::move(progress)} {}

  Status take(const client::Fetched& fetched, const text::Origin& origin) override {
    for (const record::Record& record : fetched.records) {
      if (!job_.filter.passes(record)) continue;
      job_.printer.append(block_, origin, record);
      ++in_block_;
      if (printed_ + in_block_ == job_.count) return flush(fetched.partition, record.offset + 1);
      if (block_.size() >= output_block_size) KLOG_TRY(flush(fetched.partition, record.offset + 1));
    }
    return flush(fetched.partition, fetched.next);
  }

  bool full() const override { return printed_ == job_.count; }

 private:
  Status flush(const TopicPartition& partition, Offset next) {
    const std::int64_t count = std::exchange(in_block_, 0);
    Status written = count > 0 && progress_.claim ? progress_.claim(partition, next) : Status{};
    if (written) written = job_.write(block_);
    block_.clear();
    if (!written) return written;
    printed_ += count;
    if (progress_.done) progress_.done(partition, next);
    return {};
  }

  ConsumeJob& job_;
  Progress progress_;
  std::string block_;
  std::int64_t in_block_ = 0, printed_ = 0;
};

}  // namespace

std::unique_ptr<Outlet> printing_outlet(ConsumeJob& job, Progress progress) {
  return std::make_unique<PrintingOutlet>(job, std::move(progress));
}

}  // namespace klog::tools
