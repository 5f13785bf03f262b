// The records that brokers write for themselves, as they replay them and as `klog dump-segment` prints them.
#include "tools/internal_records.h"

#include "client/consumer_protocol.h"
#include "fuzz/sample.h"
#include "fuzz/target.h"
#include "group/stored.h"
#include "metadata/image.h"
#include "text/json_scan.h"
#include "txn/transaction.h"

namespace klog::fuzz {
namespace {

void check_printed(const std::optional<tools::Decoded>& decoded) {
  if (!decoded) return;
  for (const std::optional<std::string>& json : {decoded->key, decoded->value}) {
    if (json) KLOG_ASSERT(text::scan_whole_json(*json).valid(), *json);
  }
}

void check_transaction(const record::Record& record) {
  const Result<txn::Entry> entry = txn::read_entry(record);
  if (!accepted(entry) || !entry->transaction) return;
  const Bytes batch = txn::build_entry(entry->id, &*entry->transaction, Timestamp{});
  auto reader = must(record::RecordReader::open(record::BatchView{batch.data()}));
  record::Record written;
  KLOG_ASSERT(reader.next(written));
  KLOG_ASSERT(must(txn::read_entry(written)).transaction->producer == entry->transaction->producer);
}

// What the members of a classic group tell each other lies inside the group's record.
void check_member_bytes(std::string_view bytes) {
  check_round_trip(bytes, client::decode_subscription, [](const auto& it) { return client::encode_subscription(it); });
  check_round_trip(bytes, client::decode_assignment, [](const auto& it) { return client::encode_assignment(it); });
  check_round_trip(bytes, client::decode_sticky_memory, client::encode_sticky_memory);
}

// Pieces that are keys and values in turn. An empty value is a tombstone.
void run_internal_topics(std::string_view input) {
  using enum tools::LogContent;
  group::Stored stored;
  while (!input.empty()) {
    // Copies, so that ASan sees a read past the end of either.
    const Bytes key = Bytes::copy_of(take_piece(input));
    const Bytes value = Bytes::copy_of(take_piece(input));
    const record::Record record{.key = key.view(), .value = value.empty() ? record::Field{} : value.view()};
    accepted(group::group_of(record));
    accepted(group::replay(stored, record));
    accepted(group::replay_pending(stored, ProducerId{1}, record));
    check_transaction(record);
    check_member_bytes(value.view());
    for (const auto content : {offsets, transactions, metadata}) {
      check_printed(tools::decode_internal(content, record, false));
    }
    check_printed(tools::decode_internal(metadata, record, true));
  }
  group::replay_marker(stored, ProducerId{1}, true);
  KLOG_ASSERT(stored.pending.empty());
}

Seeds internal_topic_seeds() {
  const TopicPartition partition{"orders", PartitionId{1}};
  const auto key = sample<metadata::PartitionKey>();
  group::Draft draft{"group", Timestamp{}};
  draft.put(partition, sample<group::CommittedOffset>());
  draft.put(sample<group::ClassicSnapshot>());
  draft.put(sample<group::GroupEpoch>());
  draft.put(sample<group::TargetEpoch>());
  draft.put("member", sample<group::MemberProfile>());
  draft.put("member", group::Partitions{key});
  draft.put("member", group::Holding{.assigned = {{key, Generation{1}}}});
  draft.erase_member("member");
  const txn::Transaction transaction{.phase = txn::Phase::ongoing, .partitions = {partition}, .bumped = true};

  Seeds seeds;
  std::string all;
  for (const Bytes& batch : {draft.finish(), txn::build_entry("id", &transaction, Timestamp{})}) {
    auto reader = must(record::RecordReader::open(record::BatchView{batch.data()}));
    for (record::Record each; reader.next(each);) {
      all += seeds.emplace_back(piece_of(*each.key) + piece_of(each.value.value_or("")));
    }
  }
  seeds.push_back(all);
  seeds.push_back(piece_of("") + piece_of(client::encode_subscription({{"orders"}, {}, {partition}}).view()));
  seeds.push_back(piece_of("") + piece_of(client::encode_assignment({{partition}}).view()));
  // Kafka's metadata records, by type, with every field zero or empty.
  for (char type = 0; type < 30; ++type) {
    seeds.push_back(piece_of(std::string{0, 0, 0, type}) + piece_of(std::string{1, type, 0} + std::string(20, 1)));
  }
  return seeds;
}

// An entry or a snapshot of the Raft log. The image that it builds must survive a snapshot of its own.
void run_metadata(std::string_view input) {
  check_round_trip(input, metadata::decode, metadata::encode);
  const Bytes bytes = Bytes::copy_of(input);
  const Result<metadata::Records> records = metadata::decode(bytes);
  if (!records) return;
  for (const tools::Decoded& decoded : must(tools::decode_metadata(bytes))) check_printed(decoded);
  metadata::Image image, restored;
  metadata::Changes changes;
  if (!accepted(image.replay(*records, changes))) return;
  must(restored.replay(image.snapshot(), changes));
  KLOG_ASSERT(restored == image);
}

// Histories that replay: a sample is kept only if it can follow those before it.
Seeds metadata_seeds() {
  Seeds seeds;
  metadata::Records history;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    history.push_back(sample<metadata::Record>(seed));
    metadata::Changes changes;
    if (!metadata::Image{}.replay(history, changes)) history.pop_back();
    if (history.size() < 12) continue;
    seeds.emplace_back(metadata::encode(history).view());
    history.clear();
  }
  return seeds;
}

}  // namespace

const Target internal_topics{"internal_topics", run_internal_topics, internal_topic_seeds};
const Target metadata_records{"metadata", run_metadata, metadata_seeds};

}  // namespace klog::fuzz
