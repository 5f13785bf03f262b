#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/cluster/auditor.h"

namespace klog::sim {

// What producers were told of their transactions and what readers saw of them, and whether that can all be true:
//   - no record is read before its commit was asked for, or after that was refused, and none is read twice;
//   - a transaction is read whole or not at all, and whole if its commit was acknowledged;
//   - a stable offset is that of the producer's last transaction whose records are read.
// Each transaction has a number, which is also the offset that it commits.
class TransactionLedger {
 public:
  enum class Fate : std::uint8_t { open, asked, committed, refused };
  // The records that one reader got of each transaction.
  using Reading = std::map<std::int64_t, std::set<int>>;

  std::int64_t begin(const std::string& producer, int records);
  void note(std::int64_t number, Fate fate) { at(number).fate = fate; }
  Status note_read(Reading& reading, std::int64_t number, int index);
  // All of the producer's transactions so far have ended.
  void note_offset(const std::string& producer, Offset fetched);

  // For one that has read to the end, once no transaction is open.
  Status check(const Reading& reading) const;
  std::int64_t committed() const;

 private:
  struct Entry {
    std::string producer;
    int records;
    Fate fate = Fate::open;
  };
  struct FetchedOffset {
    std::string producer;
    std::int64_t begun;  // How many transactions there were by then.
    Offset offset;
  };

  Entry& at(std::int64_t number) { return entries_.at(static_cast<std::size_t>(number)); }

  std::vector<Entry> entries_;
  std::vector<FetchedOffset> offsets_;
};

}  // namespace klog::sim
