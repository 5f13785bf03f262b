#include "sim/cluster/workload.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace klog::sim {
namespace {

std::string value_of(std::uint64_t token, std::size_t size) {
  return std::string(size, static_cast<char>('a' + token % 26));
}

}  // namespace

Workload::Workload(SimCluster& cluster) : cluster_{cluster}, random_{cluster.world().random()} {
  add_writer("writer1", client::Acks::all);
  add_writer("writer2", client::Acks::all);
  add_writer("hasty", client::Acks::leader);
  start_reading(tail_, "tail");
}

void Workload::add_writer(const std::string& name, client::Acks acks) {
  using enum record::Codec;
  static constexpr std::array codecs{none, none, none, snappy, lz4};
  client::Settings settings = cluster_.client_settings();
  settings.client_id = name;
  settings.acks = acks;
  settings.codec = random_.pick(codecs);
  settings.linger = cluster_.world().between(0ms, 20ms);
  settings.batch_size = random_.one_in(2) ? 500 : 8000;
  settings.max_in_flight = random_.one_in(4) ? 1 : 5;
  settings.request_timeout = cluster_.world().between(2s, 5s);
  // An impatient one gives up on records, and must carry on under new sequence numbers.
  settings.delivery_timeout = random_.one_in(4) ? 8s : Duration{10min};
  settings.auto_create_topics = false;
  keep_writing(writers_.emplace_back(cluster_.world().host(name).runtime(), settings,
                                     [this](const client::Delivery& delivery) { cluster_.check(note(delivery)); }));
}

// Bursts, so that requests are pipelined, and now and then a lull.
void Workload::keep_writing(Writer& writer) {
  const Duration longest_pause = random_.one_in(100) ? 3s : random_.one_in(2) ? 2ms : Duration{300ms};
  writer.timer.after(cluster_.world().between(0ms, longest_pause), [this, &writer] {
    for (auto count = random_.between(1, 4); count > 0; --count) send(writer, random_.pick(cluster_.partitions()));
    keep_writing(writer);
  });
}

std::uint64_t Workload::send(Writer& writer, const Auditor& partition) {
  const std::uint64_t token = sent_.size();
  const std::size_t size = random_.below(random_.one_in(100) ? 4000 : 100);
  sent_.push_back({.writer = &writer, .partition = &partition, .size = size});
  const std::string key = std::to_string(token), value = value_of(token, size);
  writer.producer.send(partition.name().topic,
                       {.key = key, .value = value, .partition = partition.name().partition, .token = token});
  return token;
}

Status Workload::note(const client::Delivery& delivery) {
  reported_ += delivery.tokens.size();
  if (!sent_.at(delivery.tokens.front()).writer->careful) return {};
  for (std::int64_t index = 0; const std::uint64_t token : delivery.tokens) {
    Sent& sent = sent_.at(token);
    if (delivery.error) {
      sent.refused = !delivery.outcome_unknown;
      continue;
    }
    if (!delivery.base_offset) return broken("record {} was acknowledged without an offset", token);
    sent.acknowledged_at = *delivery.base_offset + index++;
    ++acknowledged_;
    if (*sent.acknowledged_at >= sent.partition->committed()) {
      return broken("offset {} of {} was acknowledged before it was committed", *sent.acknowledged_at,
                    sent.partition->name());
    }
  }
  return {};
}

void Workload::start_reading(Reader& reader, const std::string& name) {
  client::Settings settings = cluster_.client_settings();
  settings.client_id = name;
  settings.timeout = 10min;
  settings.request_timeout = 3s;
  settings.offset_reset = client::OffsetReset::fail;
  settings.read_committed = random_.one_in(2);
  settings.partition_fetch_bytes = random_.one_in(2) ? 1000 : 1 << 20;
  reader.consumer.emplace(cluster_.world().host(name).runtime(), settings,
                          [this, &reader] { cluster_.check(drain(reader)); });
  std::vector<client::Assignment> assignments;
  for (const Auditor& partition : cluster_.partitions()) {
    assignments.push_back({.partition = partition.name(), .start = client::Earliest{}});
  }
  reader.consumer->assign(std::move(assignments));
}

Status Workload::drain(Reader& reader) {
  while (true) {
    const auto polled = reader.consumer->poll();
    if (!polled) return broken("the consumer failed: {}", polled.error());
    if (!*polled) return {};
    const client::Fetched& fetched = **polled;
    Offset& next = reader.next[fetched.partition];
    for (const record::Record& record : fetched.records) KLOG_TRY(note(fetched.partition, next, record));
  }
}

Status Workload::note(const TopicPartition& partition, Offset& next, const record::Record& record) {
  if (record.offset != next) return broken("{} gave offset {} in place of {}", partition, record.offset, next);
  const auto token = parse_integer<std::uint64_t>(record.key.value_or(""));
  if (!token || *token >= sent_.size() || sent_[*token].partition->name() != partition ||
      record.value != value_of(*token, sent_[*token].size)) {
    return broken("offset {} of {} holds a record that nobody sent there", next, partition);
  }
  if (next >= sent_[*token].partition->committed()) {
    return broken("offset {} of {} was read before it was committed", next, partition);
  }
  std::vector<std::uint64_t>& tokens = read_[partition];
  if (raw(next) == std::ssize(tokens)) tokens.push_back(*token);
  if (const std::uint64_t before = tokens[static_cast<std::size_t>(raw(next))]; before != *token) {
    return broken("offset {} of {} held record {}, and now holds {}", next, partition, before, *token);
  }
  next = successor(next);
  return {};
}

bool Workload::has_read_all(Reader& reader) {
  return std::ranges::all_of(cluster_.partitions(), [&](const Auditor& partition) {
    return reader.next[partition.name()] == partition.committed();
  });
}

Status Workload::finish() {
  const auto all_reported = [this] { return reported_ == sent_.size(); };
  for (Writer& writer : writers_) writer.timer.cancel();
  KLOG_TRY(cluster_.await("every record is reported", all_reported));
  KLOG_TRY(cluster_.await("all replicas are in sync", [this] { return cluster_.is_settled(); }));

  std::vector<std::uint64_t> last;
  for (Writer& writer : writers_) {
    for (const Auditor& partition : cluster_.partitions()) last.push_back(send(writer, partition));
  }
  KLOG_TRY(cluster_.await("the last records are reported", all_reported));
  for (const std::uint64_t token : last) {
    const Sent& sent = sent_[token];
    if (sent.writer->careful && !sent.acknowledged_at)
      return broken("{} failed a record after healing", sent.partition->name());
  }
  return cluster_.await("the tail has read all", [this] { return cluster_.is_settled() && has_read_all(tail_); });
}

Status Workload::read_back() {
  start_reading(second_reader_, "reader");
  KLOG_TRY(cluster_.await("all is read back", [this] { return has_read_all(second_reader_); }));
  for (const Auditor& partition : cluster_.partitions()) KLOG_TRY(check_history(partition));
  return {};
}

Status Workload::check_history(const Auditor& partition) {
  const TopicPartition& name = partition.name();
  std::map<std::uint64_t, Offset> found;
  for (Offset offset{}; const std::uint64_t token : read_[name]) {
    if (sent_[token].writer->careful && !found.emplace(token, offset).second) {
      return broken("record {} is at offsets {} and {} of {}", token, found[token], offset, name);
    }
    if (sent_[token].refused) return broken("record {} was refused, yet is at offset {} of {}", token, offset, name);
    offset = successor(offset);
  }
  std::map<const Writer*, Offset> reached;
  for (std::uint64_t token = 0; token < sent_.size(); ++token) {
    const Sent& sent = sent_[token];
    if (sent.partition != &partition || !sent.acknowledged_at) continue;
    const Offset offset = *sent.acknowledged_at;
    if (!found.contains(token) || found[token] != offset) {
      return broken("record {} was acknowledged at offset {} of {}, and is not there", token, offset, name);
    }
    if (offset < std::exchange(reached[sent.writer], offset)) {
      return broken("record {} at offset {} of {} overtook one that was sent before it", token, offset, name);
    }
  }
  return {};
}

}  // namespace klog::sim
