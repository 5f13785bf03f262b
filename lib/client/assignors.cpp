#include "client/assignors.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/strings.h"
#include "protocol/wire.h"

namespace klog::client {
namespace {

struct AssignorNames {
  Assignor assignor;
  std::string_view wire, java_class;
};

constexpr AssignorNames assignor_names[] = {
    {Assignor::range, "range", "RangeAssignor"},
    {Assignor::round_robin, "roundrobin", "RoundRobinAssignor"},
    {Assignor::sticky, "sticky", "StickyAssignor"},
    {Assignor::cooperative_sticky, "cooperative-sticky", "CooperativeStickyAssignor"},
};

// A member goes by its place in the sorted list.
using Seat = std::size_t;
using Hands = std::vector<PartitionSet>;  // By seat.

struct SharedTopic {
  std::size_t count = 0;
  std::vector<Seat> readers;  // Ascending, and never empty.
};
using SharedTopics = std::map<std::string, SharedTopic>;

TopicPartition nth_partition(const std::string& topic, std::size_t index) {
  return {topic, static_cast<PartitionId>(index)};
}

void deal_ranges(const SharedTopics& topics, Hands& hands) {
  for (const auto& [name, topic] : topics) {
    std::size_t next = 0;
    for (std::size_t i = 0; i < topic.readers.size(); ++i) {
      const std::size_t end = next + topic.count / topic.readers.size() + (i < topic.count % topic.readers.size());
      while (next < end) hands[topic.readers[i]].insert(nth_partition(name, next++));
    }
  }
}

void deal_in_turn(const SharedTopics& topics, Hands& hands) {
  Seat turn = 0;
  for (const auto& [name, topic] : topics) {
    for (std::size_t i = 0; i < topic.count; ++i) {
      const auto next = std::ranges::lower_bound(topic.readers, turn);
      const Seat seat = next == topic.readers.end() ? topic.readers.front() : *next;
      hands[seat].insert(nth_partition(name, i));
      turn = seat + 1;
    }
  }
}

StickyMemory memory_of(Assignor assignor, const MemberSubscription& subscription) {
  const Bytes& data = subscription.user_data;
  if (assignor == Assignor::sticky) return decode_sticky_memory(data).value_or(StickyMemory{});
  if (subscription.generation) return {subscription.owned, subscription.generation};
  // Before subscriptions had a generation, Java sent it as the user data, and librdkafka sent a whole memory.
  if (data.size() != sizeof(Generation)) {
    return {subscription.owned, decode_sticky_memory(data).value_or(StickyMemory{}).generation};
  }
  return {subscription.owned, if_set(Generation{protocol::Reader{data, {}, 0}.int32()})};
}

// Who had each partition last. A claim from a later generation wins, and two from the same one cancel out.
std::map<TopicPartition, Seat> last_owners(Assignor assignor, const std::vector<GroupMember>& members) {
  std::map<TopicPartition, Seat> owners;
  std::map<TopicPartition, std::optional<Generation>> latest;
  for (Seat seat = 0; seat < members.size(); ++seat) {
    const StickyMemory memory = memory_of(assignor, members[seat].subscription);
    for (const TopicPartition& partition : memory.partitions) {
      const auto [claim, first] = latest.try_emplace(partition, memory.generation);
      if (first || claim->second < memory.generation) {
        claim->second = memory.generation;
        owners[partition] = seat;
      } else if (claim->second == memory.generation) {
        owners.erase(partition);
      }
    }
  }
  return owners;
}

Seat least_loaded(const SharedTopic& topic, const Hands& hands) {
  return std::ranges::min(topic.readers, {}, [&](Seat seat) { return hands[seat].size(); });
}

// Moves one partition from the fullest member that can spare one to a member with at least two fewer.
bool even_out_one(const SharedTopics& topics, Hands& hands) {
  std::vector<Seat> seats(hands.size());
  std::iota(seats.begin(), seats.end(), Seat{0});
  std::ranges::stable_sort(seats, std::greater{}, [&](Seat seat) { return hands[seat].size(); });
  for (const Seat giver : seats) {
    PartitionSet& hand = hands[giver];
    for (auto next = hand.begin(); next != hand.end(); next = hand.upper_bound({next->topic, PartitionId{INT32_MAX}})) {
      PartitionSet& taker = hands[least_loaded(topics.at(next->topic), hands)];
      if (taker.size() + 1 >= hand.size()) continue;
      taker.insert(hand.extract(next));
      return true;
    }
  }
  return false;
}

void deal_stickily(const SharedTopics& topics, const std::map<TopicPartition, Seat>& owners, Hands& hands) {
  std::vector<std::pair<const SharedTopic*, TopicPartition>> orphans;
  for (const auto& [name, topic] : topics) {
    for (std::size_t i = 0; i < topic.count; ++i) {
      TopicPartition partition = nth_partition(name, i);
      const auto owner = owners.find(partition);
      if (owner != owners.end() && std::ranges::binary_search(topic.readers, owner->second)) {
        hands[owner->second].insert(std::move(partition));
      } else {
        orphans.emplace_back(&topic, std::move(partition));
      }
    }
  }
  // Those with the least choice go first.
  std::ranges::stable_sort(orphans, {}, [](const auto& orphan) { return orphan.first->readers.size(); });
  for (auto& [topic, partition] : orphans) hands[least_loaded(*topic, hands)].insert(std::move(partition));
  while (even_out_one(topics, hands)) continue;
}

// Whoever still reads such a partition gives it up on seeing its share, and joins again for a second round.
void withhold_moved(const std::vector<GroupMember>& members, const std::map<TopicPartition, Seat>& owners,
                    Hands& hands) {
  PartitionSet being_read;
  for (const GroupMember& member : members) {
    being_read.insert(member.subscription.owned.begin(), member.subscription.owned.end());
  }
  for (Seat seat = 0; seat < hands.size(); ++seat) {
    std::erase_if(hands[seat], [&](const TopicPartition& partition) {
      const auto owner = owners.find(partition);
      return being_read.contains(partition) && (owner == owners.end() || owner->second != seat);
    });
  }
}

}  // namespace

std::string_view wire_name_of(Assignor assignor) {
  return std::ranges::find(assignor_names, assignor, &AssignorNames::assignor)->wire;
}

Result<std::vector<Assignor>> parse_assignors(std::string_view list) {
  constexpr std::string_view java_package = "org.apache.kafka.clients.consumer.";
  std::vector<std::string_view> words = split_list(list);
  if (words.empty()) words.push_back(list);
  std::vector<Assignor> assignors;
  for (std::string_view word : words) {
    if (word.starts_with(java_package)) word.remove_prefix(java_package.size());
    if (word == "round-robin") word = "roundrobin";
    const auto* known = std::ranges::find_if(
        assignor_names, [&](const AssignorNames& names) { return word == names.wire || word == names.java_class; });
    if (known == std::end(assignor_names)) {
      return fail(ErrorCode::invalid_config, fmt::format("{} is not an assignor", quote(word)),
                  "give range, round-robin, sticky or cooperative-sticky");
    }
    if (std::ranges::count(assignors, known->assignor) == 0) assignors.push_back(known->assignor);
  }
  return assignors;
}

Bytes user_data_for(Assignor assignor, const StickyMemory& memory) {
  if (assignor == Assignor::sticky && memory.generation) return encode_sticky_memory(memory);
  if (assignor != Assignor::cooperative_sticky) return {};
  protocol::Writer out{{}};
  out.int32(raw(or_none(memory.generation)));
  return std::move(out).finish().flatten().value_or(Bytes{});
}

Shares share_out(Assignor assignor, std::vector<GroupMember> members, const PartitionCounts& topics) {
  // A static member's id changes with every start, and its share should not.
  std::ranges::sort(members, {}, [](const GroupMember& member) {
    return std::tuple<bool, std::string_view>{!member.instance_id,
                                              member.instance_id ? *member.instance_id : member.id};
  });
  SharedTopics shared;
  for (Seat seat = 0; seat < members.size(); ++seat) {
    for (const std::string& name : members[seat].subscription.topics) {
      const auto topic = topics.find(name);
      if (topic != topics.end())
        shared.try_emplace(name, SharedTopic{topic->second}).first->second.readers.push_back(seat);
    }
  }

  Hands hands(members.size());
  if (assignor == Assignor::range) {
    deal_ranges(shared, hands);
  } else if (assignor == Assignor::round_robin) {
    deal_in_turn(shared, hands);
  } else {
    const std::map<TopicPartition, Seat> owners = last_owners(assignor, members);
    deal_stickily(shared, owners, hands);
    if (assignor == Assignor::cooperative_sticky) withhold_moved(members, owners, hands);
  }

  Shares shares;
  for (Seat seat = 0; seat < members.size(); ++seat) shares[members[seat].id] = std::move(hands[seat]);
  return shares;
}

}  // namespace klog::client
