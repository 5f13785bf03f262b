#include "client/consumer_protocol.h"

#include <map>
#include <vector>

#include "protocol/wire.h"

namespace klog::client {
namespace {

constexpr protocol::Dialect member_dialect{.flexible = false, .max_string = protocol::max_kafka_string};
// Each partition that is read gets a copy of its topic's name, so a longer one than any topic has is refused.
constexpr std::size_t max_member_topic_name = 255;

void write_partition_set(protocol::Writer& out, const PartitionSet& partitions) {
  std::map<std::string_view, std::vector<PartitionId>> topics;
  for (const TopicPartition& name : partitions) topics[name.topic].push_back(name.partition);
  out.length(topics.size());
  for (const auto& [topic, ids] : topics) {
    out.string(topic);
    out.length(ids.size());
    for (const PartitionId id : ids) out.int32(raw(id));
  }
}

PartitionSet read_partition_set(protocol::Reader& in) {
  PartitionSet partitions;
  for (std::size_t topics = in.count().value_or(0); topics > 0; --topics) {
    const std::string topic{in.string().value_or("")};
    if (topic.size() > max_member_topic_name) in.reject("has too long a topic name");
    for (std::size_t ids = in.count().value_or(0); ids > 0; --ids) partitions.insert({topic, PartitionId{in.int32()}});
  }
  return partitions;
}

void write_user_data(protocol::Writer& out, const Bytes& data) {
  out.length(data.empty() ? protocol::Length{} : data.size());
  out.append(data.view());
}

protocol::Version read_member_version(protocol::Reader& in) {
  const protocol::Version version = in.int16();
  if (version < 0) in.reject("has a negative version");
  return version;
}

Bytes written_bytes(protocol::Writer& out) { return std::move(out).finish().flatten().value_or(Bytes{}); }

}  // namespace

Bytes encode_subscription(const MemberSubscription& subscription, protocol::Version version) {
  protocol::Writer out{member_dialect};
  out.int16(version);
  out.length(subscription.topics.size());
  for (const std::string& topic : subscription.topics) out.string(topic);
  write_user_data(out, subscription.user_data);
  if (version >= 1) write_partition_set(out, subscription.owned);
  if (version >= 2) out.int32(raw(or_none(subscription.generation)));
  if (version >= 3) subscription.rack ? out.string(*subscription.rack) : out.null_string();
  return written_bytes(out);
}

Bytes encode_assignment(const MemberAssignment& assignment, protocol::Version version) {
  protocol::Writer out{member_dialect};
  out.int16(version);
  write_partition_set(out, assignment.partitions);
  write_user_data(out, assignment.user_data);
  return written_bytes(out);
}

Bytes encode_sticky_memory(const StickyMemory& memory) {
  protocol::Writer out{member_dialect};
  write_partition_set(out, memory.partitions);
  out.int32(raw(or_none(memory.generation)));
  return written_bytes(out);
}

Result<MemberSubscription> decode_subscription(const Bytes& bytes) {
  protocol::Reader in{bytes, member_dialect, protocol::max_request_elements};
  const protocol::Version version = read_member_version(in);
  MemberSubscription subscription;
  for (std::size_t topics = in.count().value_or(0); topics > 0; --topics) {
    subscription.topics.emplace(in.string().value_or(""));
  }
  subscription.user_data = in.bytes();
  // Some clients state their assignor's version here, and then write only the fields of version 0.
  if (version >= 1 && in.remaining() > 0) subscription.owned = read_partition_set(in);
  if (version >= 2 && in.remaining() > 0) subscription.generation = if_set(Generation{in.int32()});
  if (version >= 3 && in.remaining() > 0) subscription.rack = in.string();
  if (in.failed()) return fail(in.error(ErrorCode::corrupt_message, "a member's subscription"));
  return subscription;
}

Result<MemberAssignment> decode_assignment(const Bytes& bytes) {
  if (bytes.empty()) return MemberAssignment{};
  protocol::Reader in{bytes, member_dialect, protocol::max_request_elements};
  read_member_version(in);
  MemberAssignment assignment{.partitions = read_partition_set(in)};
  if (in.remaining() > 0) assignment.user_data = in.bytes();
  if (in.failed()) return fail(in.error(ErrorCode::corrupt_message, "a member's assignment"));
  return assignment;
}

Result<StickyMemory> decode_sticky_memory(const Bytes& bytes) {
  protocol::Reader in{bytes, member_dialect, protocol::max_request_elements};
  StickyMemory memory{.partitions = read_partition_set(in)};
  if (in.remaining() > 0) memory.generation = if_set(Generation{in.int32()});
  if (in.failed()) return fail(in.error(ErrorCode::corrupt_message, "a member's earlier assignment"));
  return memory;
}

}  // namespace klog::client
