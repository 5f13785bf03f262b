#include "client/assignors.h"

#include "base/random.h"
#include "support/test.h"

namespace klog::client {
namespace {

PartitionSet of_t(std::initializer_list<int> ids) {
  PartitionSet partitions;
  for (const int id : ids) partitions.insert({"t", PartitionId{id}});
  return partitions;
}

GroupMember reader_of_t(std::string id, PartitionSet owned = {}, std::optional<Generation> generation = {}) {
  return {std::move(id), {}, {.topics = {"t"}, .owned = std::move(owned), .generation = generation}};
}

TEST_CASE("range deals runs, and round-robin takes turns") {
  const std::vector members{reader_of_t("b"), reader_of_t("a")};
  CHECK((share_out(Assignor::range, members, {{"t", 3}}) == Shares{{"a", of_t({0, 1})}, {"b", of_t({2})}}));
  CHECK((share_out(Assignor::round_robin, members, {{"t", 3}}) == Shares{{"a", of_t({0, 2})}, {"b", of_t({1})}}));
}

TEST_CASE("a partition changes hands only after its cooperative owner has let it go") {
  std::vector members{reader_of_t("a", of_t({0, 1, 2, 3}), Generation{1}), reader_of_t("b")};
  const Shares first = share_out(Assignor::cooperative_sticky, members, {{"t", 4}});
  CHECK((first == Shares{{"a", of_t({2, 3})}, {"b", {}}}));
  members[0].subscription.owned = first.at("a");
  CHECK((share_out(Assignor::cooperative_sticky, members, {{"t", 4}}).at("b") == of_t({0, 1})));
}

TEST_CASE("the sticky claim of the later generation wins") {
  std::vector members{reader_of_t("a"), reader_of_t("b")};
  members[0].subscription.user_data = user_data_for(Assignor::sticky, {of_t({0, 1}), Generation{1}});
  members[1].subscription.user_data = user_data_for(Assignor::sticky, {of_t({0}), Generation{2}});
  CHECK((share_out(Assignor::sticky, members, {{"t", 2}}) == Shares{{"a", of_t({1})}, {"b", of_t({0})}}));
}

TEST_CASE("whatever members claim, each partition goes to exactly one that reads its topic") {
  const Assignor assignor =
      GENERATE(Assignor::range, Assignor::round_robin, Assignor::sticky, Assignor::cooperative_sticky);
  Random random{7};
  for (int round = 0; round < 200; ++round) {
    const PartitionCounts topics{{"t", 7}, {"u", 2}, {"missing", 0}};
    std::vector members{reader_of_t("a"), reader_of_t("b"), reader_of_t("c"), reader_of_t("d")};
    for (GroupMember& member : members) {
      MemberSubscription& wish = member.subscription;
      if (member.id == "a" || random.one_in(2)) wish.topics.insert({"u", "missing"});
      if (member.id != "a" && random.one_in(3)) wish.topics.erase("t");
      for (int id = -1; id < 9; ++id) {
        if (random.one_in(3)) wish.owned.insert({random.one_in(3) ? "u" : "t", PartitionId{id}});
      }
      wish.generation = Generation{random.one_in(2) ? 1 : 2};
      wish.user_data = random.one_in(4) ? Bytes{"junk!"} : user_data_for(assignor, {wish.owned, wish.generation});
    }
    Shares shares = share_out(assignor, members, topics);
    if (assignor == Assignor::cooperative_sticky) {
      for (GroupMember& member : members) member.subscription.owned = shares.at(member.id);
      shares = share_out(assignor, members, topics);
    }
    PartitionSet given;
    for (const GroupMember& member : members) {
      for (const TopicPartition& partition : shares.at(member.id)) {
        REQUIRE(member.subscription.topics.contains(partition.topic));
        REQUIRE(given.insert(partition).second);
      }
    }
    REQUIRE(given.size() == 9);
  }
}

TEST_CASE("a subscription of a later version is read as far as it is known") {
  const MemberSubscription sent{{"t"}, Bytes{"data"}, of_t({1}), Generation{7}, "rack"};
  const std::string later = std::string{encode_subscription(sent, 9).view()} + "more";
  CHECK((must(decode_subscription(Bytes{later})) == sent));
  CHECK(must(decode_subscription(encode_subscription(sent, 0))).owned.empty());
  CHECK(code_of(decode_subscription(Bytes{later.substr(0, 7)})) == ErrorCode::corrupt_message);
}

}  // namespace
}  // namespace klog::client
