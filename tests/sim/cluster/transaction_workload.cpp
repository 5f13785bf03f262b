#include "sim/cluster/transaction_workload.h"

#include <algorithm>

#include "base/strings.h"
#include "metadata/topic_name.h"

namespace klog::sim {

Status TransactionWorkload::start(const client::NewTopic& like) {
  client::NewTopic topic = like;
  topic.name = TransactionWriter::topic;
  topic.partitions = TransactionWriter::partitions;
  if (cluster_.world().random().one_in(2)) {
    topic.configs.insert(topic.configs.end(), {{"cleanup.policy", "compact"},
                                               {"segment.bytes", "1024"},
                                               {"min.cleanable.dirty.ratio", "0.1"},
                                               {"delete.retention.ms", "1000"}});
  } else if (!cluster_.world().random().one_in(3)) {
    topic.configs.insert(
        topic.configs.end(),
        {{"remote.storage.enable", "true"}, {"segment.bytes", "1024"}, {"local.retention.bytes", "1"}});
  }
  KLOG_TRY(cluster_.create_topic(topic, Auditor::Batches::cleaned));
  straggler_.emplace(cluster_, topic.name, TransactionWriter::partitions);
  for (const char* name : {"dealer1", "dealer2"}) writers_.emplace_back(cluster_, ledger_, *straggler_, name);
  start_reading(tail_, "auditor1");
  return {};
}

void TransactionWorkload::start_reading(Reader& reader, const std::string& name) {
  client::Settings settings = cluster_.client_settings();
  settings.timeout = 10min;
  settings.request_timeout = 3s;
  settings.partition_fetch_bytes = cluster_.world().random().one_in(2) ? 300 : 100'000;
  reader.consumer.emplace(cluster_.world().host(name).runtime(), settings,
                          [this, &reader] { cluster_.check(drain(reader)); });
  for (int index = 0; index < TransactionWriter::partitions; ++index) {
    reader.consumer->add(
        {{.partition = {std::string{TransactionWriter::topic}, PartitionId{index}}, .start = Offset{0}}});
  }
}

Status TransactionWorkload::drain(Reader& reader) {
  while (true) {
    const std::optional<client::Fetched> fetched = KLOG_TRY(reader.consumer->poll());
    if (!fetched) return {};
    for (const record::Record& record : fetched->records) {
      if (record.key == Straggler::key)
        return broken("an aborted record was read at offset {} of {}", record.offset, fetched->partition);
      const auto parts = split_list(record.key.value(), '/');
      KLOG_TRY(ledger_.note_read(reader.reading, parse_integer<std::int64_t>(parts.at(0)).value(),
                                 parse_integer<int>(parts.at(1)).value()));
    }
  }
}

bool TransactionWorkload::has_open_transaction() {
  for (Node& node : cluster_.nodes()) {
    if (!node.is_ready()) return true;
    for (const std::string_view name : {TransactionWriter::topic, metadata::offsets_topic}) {
      const metadata::Topic* topic = node.broker()->image().topic(name);
      for (int index = 0; topic != nullptr && index < std::ssize(topic->partitions); ++index) {
        const replication::Partition* replica = node.replica({topic->id, PartitionId{index}});
        if (replica != nullptr && replica->log().producers().first_open_transaction()) return true;
      }
    }
  }
  return false;
}

Status TransactionWorkload::finish() {
  straggler_->stop();
  for (TransactionWriter& writer : writers_) writer.calm_down();
  KLOG_TRY(cluster_.await("each transactional producer has committed",
                          [this] { return std::ranges::all_of(writers_, &TransactionWriter::is_resting); }));
  KLOG_TRY(cluster_.await("no transaction is open", [this] { return !has_open_transaction(); }));
  return read_to_end(tail_);
}

Status TransactionWorkload::read_back() {
  start_reading(second_reader_, "auditor2");
  KLOG_TRY(read_to_end(second_reader_));
  return second_reader_.reading == tail_.reading ? Status{} : broken("two readers saw different transactions");
}

Status TransactionWorkload::read_to_end(Reader& reader) {
  KLOG_TRY(cluster_.await("the last stable offset is at the end, and a reader with it", [&] {
    return std::ranges::all_of(cluster_.cleaned_partitions(), [&](const Auditor& partition) {
      return partition.name().topic != TransactionWriter::topic ||
             reader.consumer->position(partition.name()) == partition.committed();
    });
  }));
  return ledger_.check(reader.reading);
}

}  // namespace klog::sim
