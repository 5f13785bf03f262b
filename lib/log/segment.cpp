#include "log/segment.h"

#include "log/names.h"
#include "log/scanner.h"

namespace klog::log {
namespace {

constexpr std::int64_t millis_between_marks = 60'000;

}  // namespace

Segment::Segment(Context& context, std::string_view directory, SegmentSummary summary)
    : context_{context},
      stem_{join(directory, segment_file_name(summary.base, ""))},
      path_{stem_ + std::string{log_suffix}},
      index_{context, std::move(summary)},
      size_{index_.covered()},
      file_{context.files} {}

std::string Segment::path_of(IndexKind kind) const {
  return fmt::format("{}{}{}", stem_, index_suffixes[kind], staging_);
}

void Segment::set_staged(bool staged) {
  staging_ = staged ? staged_suffix(index_.summary().rewrites) : "";
  path_ = fmt::format("{}{}{}", stem_, log_suffix, staging_);
}

Result<std::shared_ptr<File>> Segment::open(Disk::Open mode) {
  if (const auto& file = file_.get()) return file;
  auto file = context_.runtime.disk.open(path_, mode);
  if (!file && file.error().code == ErrorCode::not_found && mode == Disk::Open::existing) {
    return fail(ErrorCode::corrupt_message, fmt::format("{} is missing", path_));
  }
  if (!file && file.error().code == ErrorCode::no_space) return file;
  if (!file) return fail(ErrorCode::kafka_storage_error, file.error().cause, file.error().fix);
  file_.set(*file, 1);
  return file;
}

Status Segment::create() {
  KLOG_TRY(open(Disk::Open::fresh));
  return {};
}

Status Segment::write(std::string_view bytes) {
  const auto target = KLOG_TRY(file());
  const Status written = target->append(bytes);
  if (written) [[likely]]
    return {};
  if (const Status undone = target->truncate(size_); !undone) return context_.fatal(undone.error());
  return fail(ErrorCode::kafka_storage_error, written.error().cause, written.error().fix);
}

void Segment::grow(std::size_t bytes, Timestamp now) {
  if (raw(now) - raw(latest_.time) >= millis_between_marks) earlier_ = std::exchange(latest_, {size_, now});
  size_ += bytes;
}

bool Segment::is_fresh(std::uint64_t position, Timestamp now) const {
  const auto vouches = [&](const Mark& mark) {
    return position >= mark.position && raw(now) - raw(mark.time) < 2 * millis_between_marks;
  };
  return vouches(latest_) || vouches(earlier_);
}

Status Segment::truncate(std::uint64_t size) {
  const auto target = KLOG_TRY(file());
  KLOG_TRY(target->truncate(size));
  size_ = size;
  return {};
}

// The index leads to within a few kilobytes of either end, and the batches in between are never looked at.
Result<Segment::Run> Segment::locate(const Entries<OffsetEntry>& offsets, const ReadRequest& request, Offset limit,
                                     Offset settled_end) {
  const auto source = KLOG_TRY(file());
  Scanner scanner{*source, path_, floor_position(offsets, request.from - base()), index_.covered(),
                  Scanner::header_window};
  std::optional<record::BatchView> batch;
  do {
    batch = KLOG_TRY(scanner.next());
    if (!batch) return fail(damage_at(path_, scanner.position(), fmt::format("offset {} is missing", request.from)));
  } while (batch->end_offset() <= request.from);
  if (batch->end_offset() > settled_end) {
    return fail(damage_at(path_, scanner.position(), fmt::format("a batch claims offset {}", batch->base_offset())));
  }

  Run run{.position = scanner.position(), .end_offset = request.from};
  const std::uint64_t last_position = run.position + std::min<std::uint64_t>(request.max_bytes, size_);
  // The last of these batches may end too late, but the one before it cannot.
  const std::size_t candidates = offsets.count_while([&](OffsetEntry entry) {
    return entry.relative_offset < limit - base() && std::cmp_less_equal(entry.position, last_position);
  });
  if (candidates >= 2 && std::cmp_greater(offsets[candidates - 2].position, run.position)) {
    scanner.seek(static_cast<std::uint64_t>(offsets[candidates - 2].position));
    batch = KLOG_TRY(scanner.next());
    // Unless its offset is damaged. The read must then cover what lies before it, so that it is inspected.
    if (!batch || batch->end_offset() > limit) {
      scanner.seek(run.position);
      batch = KLOG_TRY(scanner.next());
    }
  }

  while (batch && batch->end_offset() <= limit) {
    const std::uint64_t batch_end = scanner.position() + batch->size();
    run.limited_by_size = batch_end > last_position && !(request.at_least_one && run.length == 0);
    if (run.limited_by_size) break;
    run.length = batch_end - run.position;
    run.end_offset = batch->end_offset();
    batch = KLOG_TRY(scanner.next());
  }
  return run;
}

}  // namespace klog::log
