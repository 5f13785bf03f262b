#include "tiered/sweeper.h"

#include <algorithm>

#include "tiered/layout.h"

namespace klog::tiered {

bool is_litter(const metadata::Image& image, const ObjectStore::Entry& entry) {
  const std::optional<SegmentName> name = SegmentName::parse(entry.key);
  if (!name || name->revision > image.last_revision()) return false;
  const metadata::Partition* partition = image.partition(name->key);
  if (partition == nullptr) return true;
  const metadata::Tier& tier = image.tier(name->key);
  if (tier.revision == name->revision && tier.leader_epoch == partition->leader_epoch) return false;
  const auto later = tier.from(name->base);
  return !entry.upload.empty() || later.empty() || later.front().revision != name->revision;
}

Sweeper::Sweeper(Runtime runtime, const config::BrokerConfig& config, controller::ControlPlane& control,
                 std::shared_ptr<ObjectStore> store)
    : runtime_{runtime},
      config_{config},
      control_{control},
      store_{std::move(store)},
      round_{runtime.clock},
      setback_{runtime.clock} {}

void Sweeper::follow(const metadata::Changes& changes) {
  const metadata::Image& image = control_.image();
  if (image.last_revision() == metadata::Revision{}) return;
  const auto first = std::ranges::find_if(image.brokers(), [](const auto& entry) { return entry.second.active(); });
  if (first == image.brokers().end() || first->first != config_.node_id) return round_.cancel();
  if (changes.everything || !round_.pending()) return visit_everything();
  for (const metadata::PartitionKey key : changes.littered) visit(key);
}

void Sweeper::visit(metadata::PartitionKey key) { visit_prefix(prefix_of(control_.cluster_id(), key)); }

void Sweeper::visit_everything() {
  round_.after(config_.tiering.sweep_interval, [this] { visit_everything(); });
  wanted_.clear();
  visit_prefix(prefix_of(control_.cluster_id()));
}

void Sweeper::visit_prefix(std::string prefix) {
  wanted_.insert(std::move(prefix));
  start_next();
}

void Sweeper::start_next() {
  if (running_ || wanted_.empty() || setback_.is_resting()) return;
  auto next = wanted_.upper_bound(last_);
  running_ = true;
  outcome_ = {};
  last_ = std::move(wanted_.extract(next == wanted_.end() ? wanted_.begin() : next).value());
  list({});
}

void Sweeper::list(const std::string& cursor) {
  runtime_.workers.run(
      Workers::Lane::remote, [store = store_, prefix = last_, cursor] { return store->list(prefix, cursor); },
      lifetime_.guard(
          [this](Result<ObjectStore::Page> page) { page ? remove(*std::move(page)) : finish(fail(page.error())); }));
}

// An object that cannot be deleted must not hold back those after it, nor a dead store be asked about each.
void Sweeper::remove(ObjectStore::Page page) {
  std::erase_if(page.entries, [this](const ObjectStore::Entry& entry) { return !is_litter(control_.image(), entry); });
  runtime_.workers.run(
      Workers::Lane::remote,
      [store = store_, litter = std::move(page.entries)] {
        Status outcome;
        for (int failures_in_a_row = 0; const ObjectStore::Entry& entry : litter) {
          const Status removed = store->remove(entry);
          if (!removed) outcome = removed;
          failures_in_a_row = removed ? 0 : failures_in_a_row + 1;
          if (failures_in_a_row == 3) break;
        }
        return outcome;
      },
      lifetime_.guard([this, next = std::move(page.next)](const Status& removed) {
        if (!removed) outcome_ = removed;
        next ? list(*next) : finish(outcome_);
      }));
}

void Sweeper::finish(const Status& outcome) {
  running_ = false;
  if (outcome) {
    setback_.recover();
    return start_next();
  }
  runtime_.logger.warn("cannot delete old remote segments now: {}", outcome.error());
  wanted_.insert(last_);
  setback_.rest([this] { start_next(); });
}

}  // namespace klog::tiered
