#include "bench/verify/survey.h"

#include <algorithm>

#include "base/strings.h"
#include "metadata/topic_name.h"

namespace klog::bench {
namespace {

using SettingList = std::vector<client::SettingInfo>;

std::string value_among(const SettingList& settings, std::string_view name) {
  const auto found = std::ranges::find(settings, name, &client::SettingInfo::name);
  return found == settings.end() ? "" : found->value.value_or("");
}

Result<Durability> durability_of(client::BlockingAdmin& admin, const std::string& name,
                                 const VerifyObserver& observer) {
  const client::TopicInfo topic = KLOG_TRY(admin.describe_topic(name));
  const SettingList settings = KLOG_TRY(admin.describe_settings(name));
  if (value_among(settings, "unclean.leader.election.enable") == "true")
    observer.on_warning(fmt::format("topic {} allows unclean elections, which may lose records", quote(name)));
  std::size_t copies = parse_integer<std::size_t>(value_among(settings, "min.insync.replicas")).value_or(1);
  for (const client::PartitionInfo& partition : topic.partitions) copies = std::min(copies, partition.replicas.size());
  return Durability{name, copies, value_among(settings, "flush.messages") == "1"};
}

}  // namespace

Status check_keeps_records(client::BlockingAdmin& admin, const std::string& topic) {
  const SettingList settings = KLOG_TRY(admin.describe_settings(topic));
  if (!value_among(settings, "cleanup.policy").contains("compact")) return {};
  return fail(ErrorCode::invalid_usage, fmt::format("topic {} is compacted, which would look like loss", quote(topic)),
              "use one with cleanup.policy=delete");
}

Result<Faults> choose_faults(client::BlockingAdmin& admin, const VerifyPlan& plan, const std::string& topic,
                             const VerifyObserver& observer) {
  std::vector<std::string> names{topic, std::string{metadata::offsets_topic}};
  if (plan.transactions) names.emplace_back(metadata::transactions_topic);
  std::vector<Durability> topics;
  for (const std::string& name : names) {
    Durability durability = KLOG_TRY(durability_of(admin, name, observer));
    topics.push_back(std::move(durability));
  }
  if (plan.faults) {
    for (const Fault fault : *plan.faults) KLOG_TRY(check_survivable(fault, topics));
    return *plan.faults;
  }
  Faults faults;
  for (std::size_t i = 0; i < fault_names.size(); ++i) {
    const auto fault = static_cast<Fault>(i);
    if (const Status survivable = check_survivable(fault, topics)) {
      faults.insert(fault);
    } else if (check_survivable(fault, {topics.front()})) {
      observer.on_warning(fmt::format("{} is left out, as {}", name_of(fault), survivable.error()));
    }
  }
  return faults;
}

Result<Duration> find_session_timeout(client::BlockingAdmin& admin) {
  const SettingList settings = KLOG_TRY(admin.describe_settings(NodeId{1}));
  return from_millis(parse_integer<std::int64_t>(value_among(settings, "broker.session.timeout.ms")).value_or(0));
}

}  // namespace klog::bench
