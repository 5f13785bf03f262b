#include "tiered/tiering.h"

namespace klog::tiered {
namespace {

static_assert(Archiver::width + Downloads::width + 1 <= Workers::remote_width, "none may wait for another's thread");

class AbsentStore final : public ObjectStore {
  static std::unexpected<Error> refuse() {
    return fail(ErrorCode::store_unavailable, "this broker has no remote.storage.url", "set it as on the controllers");
  }

  Result<std::unique_ptr<Upload>> upload(const std::string&) override { return refuse(); }
  Result<Bytes> read(const std::string&, std::optional<Range>) override { return refuse(); }
  Result<Page> list(const std::string&, const std::string&) override { return refuse(); }
  Status remove(const Entry&) override { return refuse(); }
  void cancel() override {}
};

}  // namespace

std::shared_ptr<ObjectStore> absent_store() { return std::make_shared<AbsentStore>(); }

Tiering::Tiering(const Parts& parts, std::function<void(const metadata::Changes&)> on_return)
    : parts_{parts},
      downloads_{parts.runtime, parts.store, static_cast<std::size_t>(parts.config.tiering.cache_bytes)},
      sweeper_{parts.runtime, parts.config, parts.control, parts.store},
      archiver_{parts,
                {.on_restored = [on_return = std::move(on_return)](
                                    metadata::PartitionKey key) { on_return({.partitions = {key}}); },
                 .on_litter = [this](metadata::PartitionKey key) { sweeper_.visit(key); }}} {}

Tiering::~Tiering() { parts_.store->cancel(); }

void Tiering::follow(const metadata::Changes& changes) {
  archiver_.follow(changes);
  sweeper_.follow(changes);
}

RemoteLog Tiering::remote_part(const replication::Partition& leader) const {
  return {.cluster = parts_.control.cluster_id(),
          .key = leader.key(),
          .tier = parts_.control.image().tier(leader.key()),
          .end = leader.log().first_held_offset()};
}

Result<log::Read> Tiering::read(replication::Partition& leader, log::ReadRequest request, Callback<> on_ready) {
  log::Log& log = leader.log();
  if (request.from >= log.start_offset() && request.from < log.first_held_offset()) [[unlikely]] {
    const RemoteLog remote = remote_part(leader);
    if (!remote.tier.from(request.from).empty()) return read_remote(downloads_, remote, request, std::move(on_ready));
    request.from = remote.end;  // A salvage has given up a segment that was not uploaded yet.
  }
  return log.read(request, std::move(on_ready));
}

void Tiering::find_by_time(const Leader& leader, Timestamp time, Callback<TimeSearch::Found> done) {
  leader->log().find_by_time(time, then_search_tier(leader, {.at_least = time}, std::move(done)));
}

void Tiering::find_largest_timestamp(const Leader& leader, Callback<TimeSearch::Found> done) {
  leader->log().find_largest_timestamp(then_search_tier(leader, {.wants_largest = true}, std::move(done)));
}

// The disk is searched first, so that a segment which leaves it meanwhile is not missed. A remote record comes earlier.
Callback<TimeSearch::Found> Tiering::then_search_tier(const Leader& leader, TimeSearch::Query query,
                                                      Callback<TimeSearch::Found> done) {
  const auto locate = [this, leader, epoch = leader->leader_epoch()]() -> std::optional<RemoteLog> {
    if (leader->check_leader(epoch) != ErrorCode::none) return std::nullopt;
    return remote_part(*leader);
  };
  return lifetime_.guard([this, leader, locate, query, done = std::move(done)](TimeSearch::Found local) mutable {
    if (!local || !locate()) return done(std::move(local));
    query.from = leader->log().start_offset();
    if (query.wants_largest && *local) query.at_least = (*local)->timestamp;
    TimeSearch::start({parts_.runtime.workers, downloads_, lifetime_, locate}, query,
                      [local, done = std::move(done)](const TimeSearch::Found& remote) mutable {
                        done(remote && !*remote ? local : remote);
                      });
  });
}

}  // namespace klog::tiered
