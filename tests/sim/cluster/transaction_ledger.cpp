#include "sim/cluster/transaction_ledger.h"

#include <algorithm>

namespace klog::sim {

std::int64_t TransactionLedger::begin(const std::string& producer, int records) {
  entries_.push_back({producer, records});
  return std::ssize(entries_) - 1;
}

Status TransactionLedger::note_read(Reading& reading, std::int64_t number, int index) {
  const Fate fate = at(number).fate;
  if (fate == Fate::open || fate == Fate::refused) return broken("transaction {} was read, but did not commit", number);
  if (!reading[number].insert(index).second) return broken("record {} of transaction {} is there twice", index, number);
  return {};
}

void TransactionLedger::note_offset(const std::string& producer, Offset fetched) {
  offsets_.push_back({producer, std::ssize(entries_), fetched});
}

Status TransactionLedger::check(const Reading& reading) const {
  for (std::int64_t number = 0; const auto& [producer, records, fate] : entries_) {
    const auto found = reading.find(number++);
    const std::int64_t read = found != reading.end() ? std::ssize(found->second) : 0;
    const bool is_sound = read == 0 ? fate != Fate::committed : read == records && fate != Fate::refused;
    if (is_sound) continue;
    return broken("{} of the {} records of transaction {} of {} were read, and its commit was {}", read, records,
                  number - 1, producer,
                  fate == Fate::committed ? "acknowledged"
                  : fate == Fate::asked   ? "not answered"
                                          : "refused");
  }
  for (const auto& [producer, begun, offset] : offsets_) {
    std::int64_t last = begun - 1;
    while (last >= 0 && (entries_[static_cast<std::size_t>(last)].producer != producer || !reading.contains(last)))
      --last;
    if (raw(offset) != last)
      return broken("{} fetched offset {} after its transaction {} committed", producer, offset, last);
  }
  return {};
}

std::int64_t TransactionLedger::committed() const {
  return std::ranges::count(entries_, Fate::committed, &Entry::fate);
}

}  // namespace klog::sim
