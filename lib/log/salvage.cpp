#include "log/salvage.h"

#include "log/listing.h"
#include "log/manifest.h"
#include "log/scanner.h"
#include "log/state_files.h"

namespace klog::log {
namespace {

class Salvager {
 public:
  Salvager(Disk& disk, const std::string& to, const Checkpoint& old, Offset start, Epoch leader_epoch)
      : outcome{.end = start},
        disk_{disk},
        to_{to},
        epochs_{old.epochs},
        epochs_end_{old.recovery_point},
        leader_epoch_{leader_epoch} {}

  // After damage it tries every position for the next batch. No batch of the file can end after `limit`.
  Status copy(const std::string& path, std::optional<Offset> limit) {
    const auto source = KLOG_TRY(disk_.open(path, Disk::Open::read_only));
    const auto target = KLOG_TRY(disk_.open(join(to_, segment_file_name(outcome.end, log_suffix)), Disk::Open::fresh));
    Scanner scanner{*source, path, 0, source->size(), Scanner::bulk_window};
    for (std::uint64_t position = 0; position < source->size();) {
      const Result<Bytes> batch = take(scanner, position, limit);
      if (!batch && batch.error().code != ErrorCode::corrupt_message) return fail(batch.error());
      position += batch ? batch->size() : 1;
      if (!batch) continue;
      KLOG_TRY(target->append(batch->view()));
      outcome.end = record::BatchView{batch->data()}.end_offset();
      epoch_ = record::BatchView{batch->data()}.leader_epoch();
    }
    outcome.lost_bytes += source->size() - target->size();
    return target->sync();
  }

  Salvaged outcome;

 private:
  // One whose offset or epoch was raised would put all later ones out of order, so it must fit before the next.
  Result<Bytes> take(Scanner& scanner, std::uint64_t position, std::optional<Offset> limit) const {
    scanner.seek(position);
    KLOG_TRY(scanner.next());
    const record::BatchView verified = KLOG_TRY(scanner.verified());
    Bytes bytes = Bytes::copy_of(verified.bytes());
    const record::BatchView batch{bytes.data()};
    const std::optional<Epoch> known = epochs_.at(batch.base_offset(), epochs_end_ - 1);
    if (batch.leader_epoch() > leader_epoch_ || (known && batch.leader_epoch() != known)) {
      return fail(ErrorCode::corrupt_message);
    }
    const auto next = scanner.next().value_or(std::nullopt);
    const bool jumps = batch.base_offset() != outcome.end || batch.leader_epoch() != epoch_;
    const bool overtakes =
        next && (next->base_offset() < batch.end_offset() || next->leader_epoch() < batch.leader_epoch());
    if (batch.base_offset() < outcome.end || batch.leader_epoch() < epoch_ || (limit && batch.end_offset() > *limit) ||
        (jumps && overtakes)) {
      return fail(ErrorCode::corrupt_message);
    }
    return bytes;
  }

  Disk& disk_;
  const std::string& to_;
  Epochs epochs_;
  Offset epochs_end_;
  Epoch leader_epoch_;
  std::optional<Epoch> epoch_;
};

}  // namespace

Result<Salvaged> salvage(Context& context, TopicId topic, Bounds bounds, const std::string& from,
                         const std::string& to) {
  Disk& disk = context.runtime.disk;
  const auto old = read_state<Checkpoint>(disk, join(from, checkpoint_name));
  if (old) KLOG_TRY(Manifest{*old}.recover(context, from));
  const Listing files = KLOG_TRY(Listing::of(disk, from));
  KLOG_TRY(disk.remove(to));
  KLOG_TRY(disk.create_directory(to));

  std::optional<Offset> base = files.segment_after(none_of<Offset>);
  const Offset first = base.value_or(old ? old->recovery_point : Offset{0});
  Salvager salvager{disk, to, old.value_or(Checkpoint{}), first, bounds.leader_epoch};
  while (base) {
    const std::string path = join(from, segment_file_name(*base, log_suffix));
    base = files.segment_after(*base);
    KLOG_TRY(salvager.copy(path, base ? base : bounds.end));
  }
  const Checkpoint checkpoint{
      .topic = topic, .start_offset = old ? old->start_offset : Offset{0}, .recovery_point = first};
  KLOG_TRY(disk.replace_file(join(to, identity_name), encode_state(Identity{topic})));
  KLOG_TRY(disk.replace_file(join(to, checkpoint_name), encode_state(checkpoint)));
  return salvager.outcome;
}

}  // namespace klog::log
