#include "bench/verify/checker.h"

#include <algorithm>
#include <ranges>

#include "base/assert.h"

namespace klog::bench {
namespace {

constexpr std::size_t max_places = 100'000;

std::string place_name(PartitionId partition, Offset offset) {
  return fmt::format("offset {} of partition {}", offset, partition);
}

}  // namespace

Checker::Checker(std::size_t producers, std::size_t partitions, Promises promises)
    : promises_{promises}, sources_(producers), logs_(partitions) {
  static_assert(sizeof(Entry) == 1 && sizeof(Slot) == 4);
}

RecordId Checker::send(std::size_t producer) {
  std::deque<Entry>& records = sources_[producer].records;
  KLOG_ASSERT(records.size() * sources_.size() < max_records, records.size());
  records.emplace_back();
  return {producer, records.size() - 1};
}

PartitionId Checker::partition_of(RecordId id) const {
  return static_cast<PartitionId>((id.producer + id.serial) % logs_.size());
}

void Checker::acknowledge(RecordId id, std::optional<Offset> offset) {
  if (sources_[id.producer].transactions.empty()) entry_of(id).fate = Fate::acknowledged;
  if (offset) testify(partition_of(id), *offset, encode(id), Witness::producer);
}

void Checker::refuse(RecordId id) {
  if (sources_[id.producer].transactions.empty()) entry_of(id).fate = Fate::refused;
}

void Checker::begin_transaction(std::size_t producer) {
  Source& source = sources_[producer];
  source.transactions.push_back({.first = source.records.size(), .end = source.records.size()});
}

void Checker::end_transaction(std::size_t producer, Ending ending) {
  Source& source = sources_[producer];
  Transaction& transaction = source.transactions.back();
  transaction.end = source.records.size();
  transaction.ending = ending;
  if (ending == Ending::unknown) return;
  for (std::uint64_t serial = transaction.first; serial < transaction.end; ++serial)
    source.records[serial].fate = ending == Ending::committed ? Fate::acknowledged : Fate::aborted;
}

// It must be that of the last transaction that committed, which settles the unknown ones from there on.
void Checker::read_bookmark(std::size_t producer, std::uint64_t bookmark) {
  std::uint64_t expected = 0;
  for (Transaction& transaction : std::views::reverse(sources_[producer].transactions)) {
    if (transaction.ending == Ending::unknown && !transaction.bookmarked)
      transaction.bookmarked = transaction.end == bookmark;
    if (transaction.ending != Ending::committed && transaction.bookmarked != true) continue;
    expected = transaction.end;
    break;
  }
  if (bookmark == expected || std::exchange(sources_[producer].wrong_bookmark, bookmark) == bookmark) return;
  verdict_.findings.add(Anomaly::torn, [&] {
    return fmt::format("producer {} last committed the group offset {} in a transaction, but the group has {}",
                       producer, expected, bookmark);
  });
}

void Checker::consume(PartitionId partition, Offset offset, const Content& content) {
  if (!covers(partition)) return;
  const std::optional<RecordId> id = recognise(partition, offset, content, Witness::group);
  if (id) entry_of(*id).consumed = true;
  testify(partition, offset, id ? encode(*id) : foreign_code, Witness::group);
  Log& log = log_of(partition);
  log.last_consumed = std::max(log.last_consumed.value_or(offset), offset);
}

void Checker::reread(PartitionId partition, Offset offset, const Content& content) {
  if (!covers(partition)) return;
  const std::optional<RecordId> id = recognise(partition, offset, content, Witness::last_read);
  const bool passed_over =
      slot_at(partition, offset).witness == Witness::producer && offset < log_of(partition).last_consumed;
  testify(partition, offset, id ? encode(*id) : foreign_code, Witness::last_read);
  if (!id) return;
  if (passed_over) {
    verdict_.findings.add(Anomaly::skipped, [&] {
      return fmt::format("the group never got {}, at {}", name_of(encode(*id)), place_name(partition, offset));
    });
  }
  if (!entry_of(*id).reread) {
    entry_of(*id).reread = true;
    check_order(*id, partition, offset);
  } else if (promises_.idempotent) {
    verdict_.findings.add(Anomaly::duplicated, [&] {
      return fmt::format("{} comes again at {}", name_of(encode(*id)), place_name(partition, offset));
    });
  } else {
    ++verdict_.allowed.duplicated;
  }
}

void Checker::meet_damage(const std::string& words) {
  if (damage_.insert(words).second) verdict_.findings.add(Anomaly::corrupt, [&] { return words; });
}

Verdict Checker::abandon() && {
  abandoned_ = true;
  return std::move(*this).finish();
}

Verdict Checker::finish() && {
  for (std::size_t partition = 0; partition < logs_.size(); ++partition) {
    for (const auto& [page, slots] : logs_[partition].pages) {
      for (Offset offset{page * page_size}; const Slot slot : slots) {
        if (slot.code >= first_code) judge_slot(static_cast<PartitionId>(partition), offset, slot);
        offset = offset + 1;
      }
    }
  }
  for (std::size_t producer = 0; producer < sources_.size(); ++producer) {
    const Source& source = sources_[producer];
    for (std::uint64_t serial = 0; serial < source.records.size(); ++serial) judge_record({producer, serial});
    for (const Transaction& transaction : source.transactions) judge_transaction(producer, transaction);
  }
  return std::move(verdict_);
}

Checker::Code Checker::encode(RecordId id) const {
  return static_cast<Code>(first_code + id.serial * sources_.size() + id.producer);
}

RecordId Checker::decode(Code code) const {
  return {(code - first_code) % sources_.size(), (code - first_code) / sources_.size()};
}

std::string Checker::name_of(Code code) const {
  if (code == foreign_code) return "a record that was not sent";
  const RecordId id = decode(code);
  return fmt::format("record {}:{}", id.producer, id.serial);
}

Checker::Slot& Checker::slot_at(PartitionId partition, Offset offset) {
  KLOG_ASSERT(raw(offset) >= 0, offset);
  return log_of(partition).pages[raw(offset) / page_size][static_cast<std::size_t>(raw(offset) % page_size)];
}

bool Checker::is_lost(Entry entry) const {
  if (abandoned_ || entry.reread) return false;
  return entry.fate == Fate::acknowledged || (entry.fate == Fate::unknown && entry.consumed);
}

std::optional<RecordId> Checker::recognise(PartitionId partition, Offset offset, const Content& content,
                                           Witness witness) {
  if (std::holds_alternative<Foreign>(content)) return std::nullopt;
  const auto* id = std::get_if<RecordId>(&content);
  const bool sent = id && id->producer < sources_.size() && id->serial < sources_[id->producer].records.size();
  if (sent && partition_of(*id) == partition) return *id;
  if (const Slot slot = slot_at(partition, offset); slot.code == foreign_code) return std::nullopt;  // Counted before.
  verdict_.findings.add(Anomaly::corrupt, [&] {
    return fmt::format("{} gave {} {}", place_name(partition, offset),
                       witness == Witness::group ? "the group" : "the last read",
                       sent ? name_of(encode(*id)) + ", which was sent to another" : "a value that was never sent");
  });
  return std::nullopt;
}

void Checker::testify(PartitionId partition, Offset offset, Code code, Witness witness) {
  Slot& slot = slot_at(partition, offset);
  const Slot before = slot;
  const bool prevails = witness >= before.witness;
  if (prevails) {
    slot.code = code & code_mask;
    slot.witness = witness;
  }
  if (before.code == no_code || before.code == code) return;
  note_place(prevails ? before.code : code, offset);
  if (!binds(before.witness) || !binds(witness)) return;
  verdict_.findings.add(Anomaly::changed, [&] {
    const auto verb = [](Witness who) { return who == Witness::producer ? "acknowledged for" : "read as"; };
    return fmt::format("{} was {} {}, and then {} {}", place_name(partition, offset), verb(before.witness),
                       name_of(before.code), verb(witness), name_of(code));
  });
}

// A record that its producer gave up on may still arrive, after any later ones.
void Checker::check_order(RecordId id, PartitionId partition, Offset offset) {
  if (entry_of(id).fate != Fate::acknowledged) return;
  std::uint64_t& newest = log_of(partition).newest_reread[id.producer];
  if (id.serial >= newest) {
    newest = id.serial;
  } else if (promises_.idempotent) {
    verdict_.findings.add(Anomaly::reordered, [&] {
      return fmt::format("{} is at {}, after {}", name_of(encode(id)), place_name(partition, offset),
                         name_of(encode({id.producer, newest})));
    });
  } else {
    ++verdict_.allowed.reordered;
  }
}

void Checker::note_place(Code code, Offset offset) {
  if (places_.size() < max_places) places_.emplace(code, offset);
}

void Checker::judge_slot(PartitionId partition, Offset offset, Slot slot) {
  const Entry entry = entry_of(decode(slot.code));
  const bool forbidden = entry.fate == Fate::aborted || entry.fate == Fate::refused;
  if (is_lost(entry) || (forbidden && slot.witness != Witness::producer)) note_place(slot.code, offset);
  if (abandoned_ || !entry.reread || slot.witness == Witness::last_read || !binds(slot.witness)) return;
  verdict_.findings.add(Anomaly::changed, [&] {
    return fmt::format("{} no longer holds {}, which is elsewhere", place_name(partition, offset), name_of(slot.code));
  });
}

void Checker::judge_record(RecordId id) {
  const Entry entry = entry_of(id);
  Verdict::Records& records = verdict_.records;
  ++records.sent;
  records.acknowledged += entry.fate == Fate::acknowledged;
  records.aborted += entry.fate == Fate::aborted;
  records.refused += entry.fate == Fate::refused;
  records.unknown += entry.fate == Fate::unknown;
  records.consumed += entry.consumed;
  records.reread += entry.reread;

  const auto report = [&](Anomaly anomaly, std::string_view before, std::string_view after) {
    verdict_.findings.add(anomaly, [&] {
      const auto place = places_.find(encode(id));
      const std::string where = place == places_.end() ? fmt::format("partition {}", partition_of(id))
                                                       : place_name(partition_of(id), place->second);
      return fmt::format("{} was {} at {}, {}", name_of(encode(id)), before, where, after);
    });
  };
  const bool read = entry.consumed || entry.reread;
  if (is_lost(entry)) report(Anomaly::lost, entry.consumed ? "consumed" : "acknowledged", "and is gone");
  if (read && entry.fate == Fate::aborted) report(Anomaly::aborted_visible, "read", "but its transaction was aborted");
  if (read && entry.fate == Fate::refused) report(Anomaly::refused_visible, "read", "but was reported as not written");
}

void Checker::judge_transaction(std::size_t producer, const Transaction& transaction) {
  Verdict::Transactions& counts = verdict_.transactions;
  counts.committed += transaction.ending == Ending::committed;
  counts.aborted += transaction.ending == Ending::aborted;
  counts.unknown += transaction.ending == Ending::unknown;
  if (abandoned_) return;

  const std::uint64_t size = transaction.end - transaction.first;
  std::uint64_t visible = 0;
  for (std::uint64_t serial = transaction.first; serial < transaction.end; ++serial)
    visible += entry_of({producer, serial}).reread;
  if (visible == (transaction.bookmarked.value_or(visible > 0) ? size : 0)) return;
  verdict_.findings.add(Anomaly::torn, [&] {
    return fmt::format("of the transaction of records {0}:{1} to {0}:{2}, {3} of {4} are visible{5}", producer,
                       transaction.first, transaction.end - 1, visible, size,
                       !transaction.bookmarked   ? ""
                       : *transaction.bookmarked ? ", and its group offset was committed"
                                                 : ", and its group offset was not committed");
  });
}

}  // namespace klog::bench
