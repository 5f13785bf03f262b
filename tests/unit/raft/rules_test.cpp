// One Quorum, with the test as its peers and its disk: for rules that whole clusters reach only by luck.
#include "raft/quorum.h"
#include "support/test.h"

namespace klog::raft {
namespace {

constexpr Uuid our_cluster{9, 9};

Replica replica(int id) { return {NodeId{id}, {1, static_cast<std::uint64_t>(id)}}; }
Position at(int term, int index) { return {Term{term}, Index{index}}; }
Entry entry_of(int term) { return {Term{term}, Bytes::copy_of("data")}; }

// Node 1 of three, in term 2, with the entries 1 and 2 of term 1 and entry 3 of term 2. Only the first is committed.
struct OneVoter {
  OneVoter() {
    for (const int id : {2, 3}) quorum.connected(replica(id));
    step_and_sync();
  }

  static Write stored() {
    Membership membership{.cluster = our_cluster};
    for (const int id : {1, 2, 3}) membership.voters[NodeId{id}] = replica(id).directory;
    return {.ballot = {Term{2}}, .commit = Index{1}, .entries = {{Term{1}, {}, membership}, entry_of(1), entry_of(2)}};
  }

  void hear(const Replica& from, int term, Message::Body body) {
    quorum.receive(now, from, {our_cluster, Term{term}, std::move(body)});
  }
  void step() {
    Effects effects = quorum.take_effects(now);
    write = std::move(effects.write);
    sent = std::move(effects.messages);
  }
  void sync() {
    quorum.synced();
    step();
  }
  void step_and_sync() {
    step();
    if (write) sync();
  }
  template <class Body>
  Body last_sent() const {
    REQUIRE_FALSE(sent.empty());
    return std::get<Body>(sent.back().message.body);
  }
  bool grants(int id, int term, VoteRequest request) {
    hear(replica(id), term, std::move(request));
    step_and_sync();
    return last_sent<VoteReply>().granted;
  }
  // Leads term 3, which it opens with entry 4.
  void win() {
    hear(replica(2), 2, VoteReply{.pre_vote = true, .asked_in = Term{2}, .granted = true});
    step_and_sync();
    hear(replica(2), 3, VoteReply{.asked_in = Term{3}, .granted = true});
    step_and_sync();
    REQUIRE(quorum.leads());
  }
  void hear_ack(const Replica& from, int synced) {
    hear(from, 3, Ack{.serial = ++serial, .synced = Index{synced}});
    step_and_sync();
  }

  Instant now{1h};
  Quorum quorum{{replica(1), {NodeId{1}, NodeId{2}, NodeId{3}}, 2s, 1s}, stored(), now, 1};
  std::optional<Write> write;
  std::vector<Outgoing> sent;
  std::int64_t serial = 100;
};

TEST_CASE_METHOD(OneVoter, "a vote is on disk before anybody hears of it, and a term has only one") {
  hear(replica(2), 3, VoteRequest{.last = at(2, 3)});
  step();
  CHECK((write.value().ballot == Ballot{Term{3}, NodeId{2}}));
  CHECK(sent.empty());
  sync();
  CHECK(last_sent<VoteReply>().granted);

  CHECK_FALSE(grants(3, 3, {.last = at(2, 9)}));
  CHECK(grants(2, 3, {.last = at(2, 3)}));
}

TEST_CASE_METHOD(OneVoter, "a candidate whose log is behind gets no vote") {
  const bool pre_vote = GENERATE(true, false);
  CHECK_FALSE(grants(2, 3, {pre_vote, at(2, 2)}));
  CHECK_FALSE(grants(2, 3, {pre_vote, at(1, 9)}));
  CHECK_FALSE(grants(2, 3, {pre_vote, at(0, 0), {NodeId{1}, NodeId{2}, NodeId{3}}}));
  CHECK(grants(2, 3, {pre_vote, at(2, 3)}));
}

TEST_CASE_METHOD(OneVoter, "a pre-vote changes no term, and is refused until the leader is silent or has crashed") {
  hear(replica(3), 2, Append{.previous = at(2, 3)});
  step();
  now += 1900ms;
  CHECK_FALSE(grants(2, 7, {true, at(2, 3)}));
  SECTION("silent") { now += 100ms; }
  SECTION("crashed") { quorum.crashed(now, NodeId{3}); }
  CHECK(grants(2, 7, {true, at(2, 3)}));
  CHECK(quorum.term() == Term{2});
}

TEST_CASE_METHOD(OneVoter, "a follower claims only what is on its disk") {
  hear(replica(2), 2, Append{.previous = at(2, 3), .entries = {entry_of(2)}});
  step();
  CHECK(last_sent<Ack>().synced == Index{3});
  sync();
  CHECK(last_sent<Ack>().synced == Index{4});
}

TEST_CASE_METHOD(OneVoter, "the sync of an entry that was replaced meanwhile says nothing of its replacement") {
  hear(replica(2), 3, Append{.previous = at(2, 3)});
  step_and_sync();
  hear(replica(2), 3, Append{.previous = at(2, 3), .entries = {entry_of(3)}});
  step();
  hear(replica(3), 4, Append{.previous = at(2, 3), .entries = {entry_of(4)}});
  sync();
  CHECK(quorum.log().synced() == Index{3});
  CHECK(write.value().first == Index{4});
  sync();
  CHECK(last_sent<Ack>().synced == Index{4});
}

TEST_CASE_METHOD(OneVoter, "a follower commits only entries that it knows to be the leader's") {
  hear(replica(2), 3, Append{.previous = at(1, 2), .commit = Index{5}});
  CHECK(quorum.commit() == Index{2});
  hear(replica(2), 3, Append{.previous = at(3, 3), .commit = Index{5}});
  step_and_sync();
  CHECK(last_sent<Ack>().resend_after == Index{2});
  CHECK(quorum.commit() == Index{2});
}

TEST_CASE_METHOD(OneVoter, "a committed entry is never replaced: the node stops instead") {
  hear(replica(2), 2, Append{.previous = at(2, 3), .commit = Index{3}});
  hear(replica(3), 3, Append{.previous = at(1, 2), .entries = {entry_of(3)}});
  CHECK(quorum.fault().has_value());
  CHECK(quorum.log().holds(at(2, 3)));
}

TEST_CASE_METHOD(OneVoter, "a leader commits earlier terms only along with an entry of its own") {
  win();
  hear_ack(replica(2), 3);
  CHECK(quorum.commit() == Index{1});
  CHECK_FALSE(quorum.leads_with_commit());
  hear_ack(replica(2), 4);
  CHECK(quorum.commit() == Index{4});
  CHECK(quorum.leads_with_commit());
}

TEST_CASE_METHOD(OneVoter, "a leader counts its own copy only once it is synced") {
  win();
  const Index index = quorum.propose(Bytes::copy_of("data"));
  step();
  hear(replica(2), 3, Ack{.serial = serial, .synced = index});
  CHECK(quorum.commit() == index - 1);
  sync();
  CHECK(quorum.commit() == index);
}

TEST_CASE("a restarted leader leads only in a new term") {
  Write stored = OneVoter::stored();
  stored.ballot.vote = NodeId{1};
  Quorum quorum{{replica(1), {NodeId{1}, NodeId{2}, NodeId{3}}, 2s, 1s}, stored, {}, 1};
  quorum.receive({}, replica(2), {our_cluster, Term{2}, VoteReply{.asked_in = Term{2}, .granted = true}});
  CHECK_FALSE(quorum.leads());
}

TEST_CASE_METHOD(OneVoter, "voters change one at a time, and only after a commit in the leader's term") {
  const Replica new_disk{NodeId{3}, {7, 7}};
  const auto voter_count = [&] { return quorum.log().membership().voters.size(); };
  win();
  quorum.connected(new_disk);
  hear_ack(new_disk, 4);
  CHECK(quorum.commit() == Index{1});
  CHECK(quorum.log().membership().has(replica(3)));

  hear_ack(replica(2), 4);
  CHECK(voter_count() == 2);
  hear_ack(new_disk, 5);
  CHECK(voter_count() == 2);
  hear_ack(replica(2), 5);
  CHECK(quorum.log().membership().has(new_disk));
}

TEST_CASE_METHOD(OneVoter, "an operator cannot take away a voter, or its link, that the majority needs") {
  const Address elsewhere{"elsewhere", 9093};
  win();
  CHECK(code_of(quorum.remove_voter(replica(3))) == ErrorCode::request_timed_out);
  hear_ack(replica(2), 4);
  quorum.disconnected(NodeId{3});

  CHECK(code_of(quorum.remove_voter(replica(1))) == ErrorCode::invalid_request);
  CHECK(code_of(quorum.remove_voter(replica(2))) == ErrorCode::invalid_request);
  CHECK(code_of(quorum.add_voter({NodeId{2}, {7, 7}}, elsewhere)) == ErrorCode::duplicate_voter);
  CHECK(code_of(quorum.add_voter(replica(4), elsewhere)) == ErrorCode::request_timed_out);
  CHECK(code_of(quorum.remove_voter(replica(3))) == ErrorCode::none);
}

TEST_CASE_METHOD(OneVoter, "a voter hears of its removal only once that is committed") {
  const auto tells_of_removal = [&] {
    return std::ranges::any_of(sent, [](const Outgoing& each) {
      const auto* append = std::get_if<Append>(&each.message.body);
      return each.to == NodeId{3} && append != nullptr && !append->entries.empty() && append->entries.back().membership;
    });
  };
  win();
  for (const int id : {2, 3}) hear_ack(replica(id), 4);
  must(quorum.remove_voter(replica(3)));
  step();
  CHECK_FALSE(tells_of_removal());
  sync();
  CHECK_FALSE(tells_of_removal());
  hear_ack(replica(2), 5);
  CHECK(tells_of_removal());
}

TEST_CASE_METHOD(OneVoter, "a message from another cluster changes nothing") {
  quorum.receive(now, replica(2), {Uuid{5, 5}, Term{9}, Append{.previous = at(1, 1), .entries = {entry_of(9)}}});
  CHECK(quorum.term() == Term{2});
  CHECK(quorum.log().holds(at(2, 3)));
}

TEST_CASE_METHOD(OneVoter, "no bytes from a peer crash a node") {
  const Snapshot snapshot{at(3, 9), *stored().entries[0].membership, Bytes::copy_of("state")};
  const std::vector<Message::Body> bodies{
      Append{1, at(2, 3), {entry_of(3), {Term{3}, {}, snapshot.membership}}, Index{4}},
      SnapshotChunk{2, snapshot, 0, 5},
      Ack{3, Index{4}, Index{2}},
      VoteRequest{false, at(2, 3)},
      VoteReply{false, Term{3}, true},
      TakeOver{}};
  Random random{1};
  int accepted = 0;
  for (int round = 0; round < 600; ++round) {
    OneVoter victim;
    if (round % 2 == 0) victim.win();
    for (int count = 0; count < 5; ++count) {
      Bytes bytes = Bytes::copy_of(must(encode({our_cluster, Term{3}, random.pick(bodies)}).flatten()).view());
      bytes.mutable_data()[random.below(bytes.size())] = static_cast<char>(random.one_in(2) ? random.next() : 2);
      const Result<Message> message = decode_message(bytes);
      if (!message) continue;
      ++accepted;
      victim.quorum.receive(now, replica(2), *message);
      victim.step_and_sync();
      REQUIRE(victim.quorum.commit() <= victim.quorum.log().last().index);
    }
  }
  CHECK(accepted > 1000);
  CHECK(accepted < 3000);
}

}  // namespace
}  // namespace klog::raft
