#include "controller/narration.h"

#include <fmt/ranges.h>

#include "base/callback.h"
#include "base/strings.h"

namespace klog::controller {
namespace {

struct Tally {
  int elected = 0;
  int recovered = 0;
  int leaderless = 0;
};

void narrate_partition(Logger& logger, const metadata::Image& image, const metadata::PartitionChanged& record,
                       Tally& tally) {
  const std::string& topic = image.topic(record.key.topic)->name;
  const metadata::Partition& last = *image.partition(record.key);
  const metadata::Partition& next = record.state;
  logger.debug("{}-{}: leader {} in epoch {}, in sync {}, eligible {}, last known {}", topic, record.key.partition,
               or_none(next.leader), next.leader_epoch, next.isr, next.eligible, next.last_known);

  if (next.replicas != last.replicas || next.is_moving() != last.is_moving()) {
    if (next.is_moving()) {
      logger.info("{}-{} moves: it adds {} and removes {}", topic, record.key.partition, next.adding, next.removing);
    } else {
      logger.info("{}-{} now has the replicas {}", topic, record.key.partition, next.replicas);
    }
  }
  if (next.leader == last.leader) return;
  if (!next.leader) {
    ++tally.leaderless;
  } else if (succession(last, next) == Succession::clean) {
    ++tally.elected;
  } else if (succession(last, next) == Succession::longest_log) {
    ++tally.recovered;
  } else {
    logger.warn("broker {} leads {}-{} by an unclean election: acknowledged records may be lost", *next.leader, topic,
                record.key.partition);
  }
}

std::string list_settings(const metadata::Configs& configs) {
  std::string list;
  for (const auto& [name, text] : configs) list += fmt::format("{}{}={}", list.empty() ? "" : ", ", name, quote(text));
  return list.empty() ? "nothing" : list;
}

}  // namespace

Succession succession(const metadata::Partition& last, const metadata::Partition& next) {
  const NodeId heir = next.leader.value();
  const bool ends_move = last.leader && last.is_moving() && !next.is_moving();
  if (metadata::contains(last.isr, heir) || metadata::contains(last.eligible, heir) || ends_move)
    return Succession::clean;
  return last.eligible.empty() && metadata::contains(last.last_known, heir) ? Succession::longest_log
                                                                            : Succession::unclean;
}

void narrate(Logger& logger, const metadata::Image& image, const metadata::Records& records) {
  using namespace metadata;
  Tally tally;
  const Overloaded tell{
      [&](const BrokerRegistered& record) {
        logger.info("broker {} registered with epoch {}", record.broker.id, record.broker.epoch);
      },
      [&](const BrokerChanged& record) {
        logger.info("broker {} is {}", record.id, record.fenced ? "fenced" : record.stopping ? "stopping" : "serving");
      },
      [&](const TopicCreated& record) {
        logger.info("created topic '{}' with {} partition(s)", record.topic.name, record.topic.partitions.size());
      },
      [&](const TopicGrown& record) {
        logger.info("added {} partition(s) to topic '{}'", record.added.size(), image.topic(record.id)->name);
      },
      [&](const TopicRemoved& record) { logger.info("deleted topic '{}'", image.topic(record.id)->name); },
      [&](const PartitionChanged& record) { narrate_partition(logger, image, record, tally); },
      [&](const TopicConfigured& record) {
        logger.info("topic '{}' now sets {}", image.topic(record.id)->name, list_settings(record.configs));
      },
      [&](const BrokerConfigured& record) {
        logger.info("{} now sets {}", record.id ? fmt::format("broker {}", *record.id) : "the cluster",
                    list_settings(record.configs));
      },
      [&](const TierChanged& record) {
        logger.debug("{}-{}: the tier is at revision {}, starts at {} and gains {} segment(s)",
                     image.topic(record.key.topic)->name, record.key.partition, record.revision, record.start,
                     record.added.size());
      },
      [&](const BrokerRemoved& record) { logger.info("broker {} is no longer registered", record.id); },
      [&](const AclsChanged& record) {
        logger.info("added {} and removed {} ACL(s)", record.added.size(), record.removed.size());
      },
      [&](const UserChanged& record) {
        logger.info("user {} now has {} credential(s)", quote(record.name), record.credentials.size());
      },
      [](const RevisionsUsed&) {},
      [](const ProducerIdsAllocated&) {}};
  for (const Record& record : records) std::visit(tell, record);

  if (tally.elected > 0) logger.info("{} partition(s) have a new leader", tally.elected);
  if (tally.recovered > 0) {
    logger.info("{} partition(s) had no cleanly stopped replica, and go to the longest log", tally.recovered);
  }
  if (tally.leaderless > 0) logger.info("{} partition(s) have no leader until a replica is back", tally.leaderless);
}

}  // namespace klog::controller
