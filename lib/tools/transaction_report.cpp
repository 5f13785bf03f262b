#include "tools/transaction_report.h"

#include <algorithm>
#include <thread>

#include "base/strings.h"
#include "client/errors.h"
#include "metadata/topic_name.h"

namespace klog::tools {
namespace {

using client::OpenWrite, client::TransactionInfo;

constexpr Duration time_for_a_coordinator_to_move = 1s;

// A partition joins its transaction before the first write, and leaves after the marker. So a write that was open
// both before and after the coordinators were asked, and that none of them counts, hangs.
Result<std::vector<TransactionInfo>> rule_out_live_writes(client::BlockingAdmin& admin,
                                                          std::vector<OpenWrite>& suspects) {
  std::vector<TransactionInfo> known = KLOG_TRY(admin.list_transactions());
  std::erase_if(suspects, [&](const OpenWrite& write) {
    return std::ranges::any_of(known, [&](const TransactionInfo& info) {
      return info.producer_id == write.producer_id && info.partitions.contains(write.partition);
    });
  });
  if (suspects.empty()) return known;
  const std::vector<OpenWrite> still = KLOG_TRY(admin.list_open_writes());
  std::erase_if(suspects, [&](const OpenWrite& write) {
    return std::ranges::none_of(still, [&](const OpenWrite& later) {
      return later.partition == write.partition && later.start == write.start;
    });
  });
  return known;
}

// The transactions of a coordinator that is away would seem to hang.
Status check_all_coordinators_answer(client::BlockingAdmin& admin) {
  const Result<client::TopicInfo> topic = admin.describe_topic(std::string{metadata::transactions_topic});
  if (!topic) return topic.error().code == ErrorCode::unknown_topic_or_partition ? Status{} : fail(topic.error());
  for (const client::PartitionInfo& partition : topic->partitions) {
    if (partition.leader) continue;
    Error error =
        client::refusal(ErrorCode::leader_not_available, client::partition_subject({topic->name, partition.id}));
    error.cause = "it is unknown which transactions hang, as " + error.cause;
    return fail(std::move(error));
  }
  return {};
}

}  // namespace

Result<std::vector<TransactionReport>> report_transactions(client::BlockingAdmin& admin) {
  std::vector<OpenWrite> hanging = KLOG_TRY(admin.list_open_writes());
  std::vector<TransactionInfo> known = KLOG_TRY(rule_out_live_writes(admin, hanging));
  if (!hanging.empty()) {  // A coordinator that was moving is in neither broker's list, so look twice.
    std::this_thread::sleep_for(time_for_a_coordinator_to_move);
    KLOG_TRY(check_all_coordinators_answer(admin));
    known = KLOG_TRY(rule_out_live_writes(admin, hanging));
  }
  std::vector<TransactionReport> reports;
  for (TransactionInfo& info : known) reports.push_back({info.producer_id, std::move(info)});
  for (OpenWrite& write : hanging) {
    auto report = std::ranges::find(reports, write.producer_id, &TransactionReport::producer_id);
    if (report == reports.end()) report = reports.insert(report, {write.producer_id});
    report->hanging.push_back(std::move(write));
  }
  return reports;
}

Result<TransactionReport> report_transaction(client::BlockingAdmin& admin, const std::string& id) {
  const std::vector<TransactionReport> reports = KLOG_TRY(report_transactions(admin));
  std::vector<std::string_view> ids;
  for (const TransactionReport& report : reports) {
    if (!report.info) continue;
    if (report.info->id == id) return report;
    ids.push_back(report.info->id);
  }
  // Its own coordinator tells whether it is missing, or only out of reach.
  Result<TransactionInfo> info = admin.describe_transaction(id);
  if (info) return TransactionReport{info->producer_id, *std::move(info)};
  if (const auto meant = nearest(id, ids); meant && info.error().code == ErrorCode::transactional_id_not_found) {
    info.error().fix = fmt::format("did you mean {}?", quote(*meant));
  }
  return fail(info.error());
}

Result<TransactionReport> report_producer(client::BlockingAdmin& admin, ProducerId producer) {
  const std::vector<TransactionReport> reports = KLOG_TRY(report_transactions(admin));
  const auto found = std::ranges::find(reports, producer, &TransactionReport::producer_id);
  if (found != reports.end()) return *found;
  return fail(ErrorCode::unknown_producer_id, fmt::format("producer {} has no transaction", producer),
              "see `klog txns list`");
}

Status abort_transaction(AdminSession& session, const TransactionReport& report) {
  if (report.info && report.info->state == "PrepareCommit") {
    return fail(ErrorCode::invalid_txn_state,
                fmt::format("the transaction of {} is committing, and cannot be aborted", quote(report.info->id)),
                "it ends once all its partitions have leaders; see `klog cluster health`");
  }
  // These come first, since fencing raises the epoch that a marker must match.
  for (const OpenWrite& write : report.hanging) KLOG_TRY(session.admin.abort_open_write(write));
  if (!report.info || !report.info->open()) return {};
  client::Settings settings = session.settings;
  settings.transactional_id = report.info->id;
  settings.transaction_timeout = report.info->timeout;
  KLOG_TRY(settings.check());
  return client::BlockingProducer{session.thread, settings, [](const client::Delivery&) {}}.init_transactions();
}

void await_markers(client::LoopThread& thread, const client::Settings& settings) {
  const client::Deadline deadline{settings.timeout};
  client::BlockingAdmin admin{thread, settings};
  for (Duration pause = 1ms; deadline.left() > Duration{}; pause = std::min<Duration>(pause * 2, 100ms)) {
    const Result<TransactionInfo> info = admin.describe_transaction(*settings.transactional_id);
    if (!info || !info->ending()) return;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace klog::tools
