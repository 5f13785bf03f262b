#pragma once

#include <deque>
#include <map>
#include <set>

#include "base/ids.h"
#include "bench/verify/findings.h"
#include "bench/verify/stamp.h"

namespace klog::bench {

// What the producers' settings entitle them to, beyond that an acknowledged record stays.
struct Promises {
  bool replicated = true;  // acks=all: no other record gets an offset that was acknowledged.
  bool idempotent = true;  // Retries neither repeat nor overtake.
};

enum class Ending : std::uint8_t { committed, aborted, unknown };

struct Verdict {
  struct Records {
    std::uint64_t sent = 0;
    std::uint64_t acknowledged = 0, aborted = 0, refused = 0, unknown = 0;  // In a transaction, its ending decides.
    std::uint64_t consumed = 0, reread = 0;                                 // Different ones.
  };
  struct Transactions {
    std::uint64_t committed = 0, aborted = 0, unknown = 0;
  };
  // Without idempotence these are no findings.
  struct Allowed {
    std::uint64_t duplicated = 0, reordered = 0;
  };

  Records records;
  Transactions transactions;
  Allowed allowed;
  Findings findings;
};

// Takes the history of a run as it happens, and judges it. No I/O. A record or a transaction whose outcome is unknown
// may take effect or not, but only once, and as a whole.
//
// It keeps a byte for each record and four for each offset, and the events themselves not at all. Those of producers
// and consumers may come in any order, since a record is often consumed before its producer hears of it.
class Checker {
 public:
  static constexpr std::uint64_t max_records = 1'000'000'000;

  Checker(std::size_t producers, std::size_t partitions, Promises promises);

  // The producer's next record. Its outcome is unknown until it is told.
  RecordId send(std::size_t producer);
  PartitionId partition_of(RecordId id) const;
  // A partition that is added during the run gets no records of ours, and what is read from it is ignored.
  bool covers(PartitionId partition) const { return static_cast<std::size_t>(raw(partition)) < logs_.size(); }
  // A broker may have no offset for a repeat that it recognises.
  void acknowledge(RecordId id, std::optional<Offset> offset);
  // The producer knows that it was not written.
  void refuse(RecordId id);

  // A producer sends all its records in transactions, or none. Each transaction also commits a bookmark, as a group's
  // offset: how many records the producer has sent.
  void begin_transaction(std::size_t producer);
  void end_transaction(std::size_t producer, Ending ending);
  // What the group holds while the producer has no transaction open; 0 for nothing.
  void read_bookmark(std::size_t producer, std::uint64_t bookmark);

  // By a member of the group, which may read an offset any number of times.
  void consume(PartitionId partition, Offset offset, const Content& content);
  // By the last read, which follows all of the above, and gives each partition's committed records once and in order.
  void reread(PartitionId partition, Offset offset, const Content& content);
  // A reader was given bytes that it could not take, such as a batch that fails its CRC. The same words count once.
  void meet_damage(const std::string& words);
  bool has_met_damage() const { return !damage_.empty(); }

  // After the last read.
  Verdict finish() &&;
  // At any time. A record that was not read may then still be there, so nothing is concluded from its absence.
  Verdict abandon() &&;

 private:
  enum class Fate : std::uint8_t { unknown, acknowledged, refused, aborted };
  struct Entry {
    Fate fate : 2 = Fate::unknown;
    bool consumed : 1 = false;
    bool reread : 1 = false;
  };
  struct Transaction {
    std::uint64_t first = 0, end = 0;  // Serials.
    Ending ending = Ending::unknown;
    std::optional<bool> bookmarked;  // Whether its bookmark took effect, if that was seen.
  };
  struct Source {
    std::deque<Entry> records;  // By serial.
    std::deque<Transaction> transactions;
    std::optional<std::uint64_t> wrong_bookmark;  // The last that was reported.
  };

  // A record in 30 bits.
  using Code = std::uint32_t;
  static constexpr Code no_code = 0, foreign_code = 1, first_code = 2, code_mask = (1U << 30) - 1;
  // Who has said what an offset holds. Each outranks those before.
  enum class Witness : std::uint8_t { producer, group, last_read };
  struct Slot {
    Code code : 30 = no_code;
    Witness witness : 2 = Witness::producer;
  };
  static constexpr std::int64_t page_size = 1024;
  struct Log {
    std::map<std::int64_t, std::array<Slot, page_size>> pages;
    std::optional<Offset> last_consumed;
    std::map<std::size_t, std::uint64_t> newest_reread;  // A serial for each producer.
  };

  Code encode(RecordId id) const;
  RecordId decode(Code code) const;
  std::string name_of(Code code) const;
  Entry& entry_of(RecordId id) { return sources_[id.producer].records[id.serial]; }
  Log& log_of(PartitionId partition) { return logs_[static_cast<std::size_t>(raw(partition))]; }
  Slot& slot_at(PartitionId partition, Offset offset);
  bool binds(Witness witness) const { return witness != Witness::producer || promises_.replicated; }
  bool is_lost(Entry entry) const;

  std::optional<RecordId> recognise(PartitionId partition, Offset offset, const Content& content, Witness witness);
  void testify(PartitionId partition, Offset offset, Code code, Witness witness);
  void check_order(RecordId id, PartitionId partition, Offset offset);
  void note_place(Code code, Offset offset);
  void judge_slot(PartitionId partition, Offset offset, Slot slot);
  void judge_record(RecordId id);
  void judge_transaction(std::size_t producer, const Transaction& transaction);

  Promises promises_;
  std::vector<Source> sources_;
  std::vector<Log> logs_;
  std::map<Code, Offset> places_;  // Of some records that a finding may have to name.
  std::set<std::string> damage_;
  bool abandoned_ = false;
  Verdict verdict_;
};

}  // namespace klog::bench
