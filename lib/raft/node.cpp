#include "raft/node.h"

#include "net/awake_clock.h"
#include "raft/journal.h"
#include "raft/mesh.h"
#include "raft/quorum.h"

namespace klog::raft {
namespace {

QuorumConfig quorum_config(const Options& options, const Replica& self) {
  QuorumConfig config{self, {}, options.silence_timeout, options.election_timeout};
  for (const auto& [node, address] : options.voters) config.listed.insert(node);
  return config;
}

// Events go to the Quorum as they come, and the state machine hears of their outcome at once, so it never acts on a
// role that is gone. Writes and messages wait for the end of the loop's turn, which batches them.
class Driver final : public Node, private Mesh::Observer {
 public:
  Driver(Runtime runtime, Options options, net::Identity& self, net::PeerServer& server, StateMachine& machine,
         Journal::Opened opened)
      : runtime_{runtime},
        options_{std::move(options)},
        self_{self},
        machine_{machine},
        journal_{std::move(opened.journal)},
        awake_{runtime.clock, options_.silence_timeout / 4,
               [this] { flush_.request(); }},  // Heartbeats fall into step.
        quorum_{quorum_config(options_, journal_->owner()), std::move(opened.stored), awake_.now(),
                runtime.random.next()},
        mesh_{runtime, self, voters_, server, *this} {
    self_.directory = journal_->owner().directory;
    learn_cluster();
    watch_links();
    schedule_scrub();
    flush_.request();
  }

  Result<Index> propose(Bytes entry) override {
    KLOG_ASSERT(!entry.empty());
    KLOG_TRY(check_leading());
    if (entry.size() > max_entry_size) {
      return fail(ErrorCode::message_too_large,
                  fmt::format("a change of metadata takes {} bytes, and the limit is {}", entry.size(), max_entry_size),
                  "make it in smaller steps");
    }
    flush_.request();
    return quorum_.propose(std::move(entry));
  }

  Status add_voter(NodeId node, Uuid directory, const Address& address) override {
    KLOG_TRY(check_leading());
    flush_.request();
    return quorum_.add_voter({node, directory}, address);
  }

  Status remove_voter(NodeId node, Uuid directory) override {
    KLOG_TRY(check_leading());
    flush_.request();
    return quorum_.remove_voter({node, directory});
  }

  void retire(Callback<> done) override {
    quorum_.retire();
    handing_over_ = quorum_.leads();
    retired_ = std::move(done);
    retire_deadline_.after(options_.election_timeout, [this] { finish_retiring(); });
    flush_.request();
  }

  Uuid cluster_id() const override { return self_.cluster; }
  std::optional<NodeId> leader() const override { return stopped_ ? std::nullopt : quorum_.leader(); }
  Term term() const override { return quorum_.term(); }
  const std::map<NodeId, Address>& voter_addresses() const override { return voters_; }
  bool is_leading() const override { return !stopped_ && led_term_ == term() && quorum_.accepts_proposals(); }
  bool hears_leader() const override { return leader() && (!quorum_.leads() || quorum_.reaches_majority()); }
  Index commit_index() const override { return quorum_.commit(); }
  const std::map<NodeId, net::Identity>& crashes() const override { return crashes_; }
  QuorumState describe() override { return quorum_.describe(awake_.now()); }

 private:
  Status check_leading() const {
    return is_leading() ? Status{}
                        : fail(ErrorCode::not_controller, fmt::format("node {} is not the controller", self_.node));
  }

  void follow_amendments() {
    if (amendments_ == quorum_.amendments()) return;
    amendments_ = quorum_.amendments();
    voters_ = amendments_.applied_to(options_.voters);
    mesh_.set_voters(voters_);
    machine_.on_leader_change();
  }

  void on_connected(const Replica& peer) override {
    quorum_.connected(peer);
    flush_.request();
  }
  void on_disconnected(NodeId peer) override {
    quorum_.disconnected(peer);
    flush_.request();
  }
  void on_message(const Replica& from, const Message& message) override {
    if (stopped_) return;
    quorum_.receive(awake_.now(), from, message);
    after_event();
  }
  void on_crashed(const net::Identity& voter) override {
    if (stopped_) return;
    runtime_.logger.info("node {} is gone", voter.node);
    crashes_[voter.node] = voter;
    quorum_.crashed(awake_.now(), voter.node);
    after_event();
    if (!stopped_) machine_.on_crash(voter);
  }
  void on_foreign(const Error& error) override {
    stop({error.code, fmt::format("{} holds the data of another cluster: {}", options_.data_directory, error.cause),
          error.fix});
  }
  // On a full disk the node stays up, and neither votes nor commits until the write fits.
  void on_written(const std::shared_ptr<const Write>& write, const Status& status) {
    if (!status && status.error().code == ErrorCode::no_space) {
      if (!std::exchange(lacks_space_, true))
        runtime_.logger.error("the metadata log waits for room: {}", status.error());
      return write_retry_.after(250ms, [this, write] { store(write); });
    }
    lacks_space_ = false;
    if (!status) {
      return stop({status.error().code, fmt::format("cannot store the metadata log: {}", status.error().cause),
                   "repair the disk, and start the node again"});
    }
    quorum_.synced();
    after_event();
  }

  void after_event() {
    flush_.request();
    report();
  }

  void flush() {
    if (!stopped_) {
      follow_amendments();
      carry_out(quorum_.take_effects(awake_.now()));
      deadline_.after(awake_.until(quorum_.deadline()), [this] { flush_.request(); });
      report();
    }
    const bool has_successor = !quorum_.leads() && quorum_.leader();
    if (stopped_ || !handing_over_ || has_successor || !quorum_.others_can_elect()) finish_retiring();
  }

  void carry_out(Effects effects) {
    for (const std::string& note : effects.notes) runtime_.logger.info("{}", note);
    if (effects.write) store(std::make_shared<const Write>(*std::move(effects.write)));
    for (const auto& [to, message] : effects.messages) mesh_.send(to, message);
  }

  void store(const std::shared_ptr<const Write>& write) {
    runtime_.workers.run(
        Workers::Lane::raft, [journal = journal_, write] { return journal->write(*write); },
        lifetime_.guard(std::bind_front(&Driver::on_written, this, write)));
  }

  void schedule_scrub() {
    if (!options_.scrub_interval) return;
    next_scrub_.after(*options_.scrub_interval, [this] {
      runtime_.workers.run(
          Workers::Lane::raft, [journal = journal_] { return journal->scrub(); },
          lifetime_.guard(std::bind_front(&Driver::on_scrubbed, this)));
    });
  }

  // Memory holds all that the journal should, so the node keeps its vote and needs no peer.
  void on_scrubbed(const Status& sound) {
    if (stopped_) return;
    schedule_scrub();
    if (sound) return;
    runtime_.logger.error("{}; writing it again from memory", sound.error().cause);
    quorum_.write_all_again();
    flush_.request();
  }

  // Tells the state machine what has changed.
  void report() {
    if (stopped_) return;
    if (quorum_.fault()) return stop(*quorum_.fault());
    if (led_term_ && (!quorum_.leads() || led_term_ != term())) {
      led_term_.reset();
      machine_.on_resign();
    }
    learn_cluster();
    if (const Status applied = apply_committed(); !applied) return stop(applied.error());

    const std::pair current{term(), leader()};
    if (std::exchange(reported_, current) != current) machine_.on_leader_change();
    if (!led_term_ && quorum_.leads_with_commit() && quorum_.accepts_proposals()) {
      led_term_ = term();
      machine_.on_lead();
    }
    if (leader() && !quorum_.leads()) followed_ = true;
  }

  void learn_cluster() {
    if (quorum_.commit() > Index{}) self_.cluster = quorum_.log().membership().cluster;
  }

  Status apply_committed() {
    const Log& log = quorum_.log();
    if (const auto level = log.membership().feature_level; level > newest_feature_level) {
      return fail(
          ErrorCode::unsupported_version,
          fmt::format("the cluster is at feature level {}, and this release knows {}", level, newest_feature_level),
          "upgrade this node");
    }
    if (applied_ < log.base().index) {
      applied_ = log.snapshot()->last.index;
      weight_since_snapshot_ = 0;
      KLOG_TRY(machine_.load_snapshot(applied_, log.snapshot()->data));
    }
    while (applied_ < quorum_.commit()) {
      applied_ = applied_ + 1;
      const Entry& entry = log.at(applied_);
      weight_since_snapshot_ += entry.weight();
      if (!entry.data.empty()) KLOG_TRY(machine_.apply(applied_, entry.data));
    }
    if (weight_since_snapshot_ > 0 &&
        std::cmp_greater_equal(weight_since_snapshot_, options_.snapshot_interval_bytes)) {
      weight_since_snapshot_ = 0;
      quorum_.compact(applied_, machine_.make_snapshot());
      flush_.request();
    }
    return {};
  }

  // A leader expects word on every link, and so does a node without a leader. Links between followers are idle.
  void watch_links() {
    link_watch_.after(options_.silence_timeout, [this] {
      mesh_.check_silence(!std::exchange(followed_, leader() && !quorum_.leads()));
      watch_links();
    });
  }

  void finish_retiring() {
    retire_deadline_.cancel();
    if (retired_) runtime_.clock.defer(lifetime_.guard(std::exchange(retired_, nullptr)));
  }

  void stop(const Error& error) {
    if (std::exchange(stopped_, true)) return;
    deadline_.cancel();
    link_watch_.cancel();
    next_scrub_.cancel();
    machine_.on_fatal(error);
  }

  Runtime runtime_;
  const Options options_;
  net::Identity& self_;
  StateMachine& machine_;
  std::shared_ptr<Journal> journal_;  // Shared with the write in progress.
  net::AwakeClock awake_;
  Quorum quorum_;
  Amendments amendments_ = quorum_.amendments();
  std::map<NodeId, Address> voters_ = amendments_.applied_to(options_.voters);
  Mesh mesh_;

  // What the state machine has been told.
  Index applied_{};
  std::pair<Term, std::optional<NodeId>> reported_;
  std::optional<Term> led_term_;
  std::map<NodeId, net::Identity> crashes_;
  bool stopped_ = false;

  std::size_t weight_since_snapshot_ = 0;
  bool followed_ = false;  // At some time since the links were last checked.
  bool handing_over_ = false;
  bool lacks_space_ = false;
  Callback<> retired_;

  Deferred flush_{runtime_.clock, [this] { flush(); }};
  Timer deadline_{runtime_.clock};
  Timer write_retry_{runtime_.clock};
  Timer link_watch_{runtime_.clock};
  Timer next_scrub_{runtime_.clock};
  Timer retire_deadline_{runtime_.clock};
  Lifetime lifetime_;
};

// With a new journal comes a new directory id, so the node cannot vote as the one that it was.
Result<Journal::Opened> open_or_replace_journal(Runtime runtime, const Options& options, NodeId self) {
  const auto open = [&] { return Journal::open(runtime.disk, options.data_directory, self, runtime.random); };
  Result<Journal::Opened> opened = open();
  if (opened || opened.error().code != ErrorCode::corrupt_message) return opened;
  if (options.voters.contains(self) && options.voters.size() < 3) {
    return fail(ErrorCode::kafka_storage_error, opened.error().cause + ", and no majority of voters is left without it",
                "restore it from a copy, or save the records with `klog dump-segment --records --json` and start a new "
                "cluster");
  }
  const std::string kept = KLOG_TRY(Journal::set_aside(runtime.disk, options.data_directory, runtime.random));
  runtime.logger.error("{}; it is kept as {}, and this node fetches the metadata anew", opened.error().cause, kept);
  return open();
}

}  // namespace

Options Options::from(const config::BrokerConfig& config) {
  return {.data_directory = config.data_directory,
          .voters = config.voters,
          .silence_timeout = config.quorum_silence_timeout,
          .election_timeout = config.quorum_election_timeout,
          .snapshot_interval_bytes = config.snapshot_interval_bytes,
          .scrub_interval = config.scrub_bytes_per_second > 0 ? std::optional{config.scrub_interval} : std::nullopt};
}

Result<std::unique_ptr<Node>> Node::open(Runtime runtime, Options options, net::Identity& self, net::PeerServer& server,
                                         StateMachine& machine) {
  Journal::Opened opened = KLOG_TRY(open_or_replace_journal(runtime, options, self.node));
  if (opened.torn_bytes > 0) {
    runtime.logger.info("dropping the last {} bytes of the metadata log, which were never synced", opened.torn_bytes);
  }
  return std::make_unique<Driver>(runtime, std::move(options), self, server, machine, std::move(opened));
}

}  // namespace klog::raft
